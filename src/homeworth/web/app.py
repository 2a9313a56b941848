"""The FastAPI app, put together."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from homeworth.api.model import Model
from homeworth.errors import HomeworthError
from homeworth.notices import addressing
from homeworth.web.intake.guard import Access, Guard
from homeworth.web.intake.refusals import refusal_of
from homeworth.web.models.library import Library
from homeworth.web.routes import endpoints, learn, many, models, one, pages, quality, valuations
from homeworth.web.routes import photos as photos_page
from homeworth.web.site import Site

_SWEEP_SECONDS = 3

log = logging.getLogger(__name__)


def create_app(
    model: Model | Path | None = None,
    *,
    photos: Path | None = None,
    encoder: str | None = None,
    access: Access | None = None,
) -> FastAPI:
    """Without a `model`, the one last in use. `photos` is its folder, and `encoder` is for new fits."""
    app = FastAPI(
        title="homeworth",
        summary="What is it worth, and why?",
        version=version("homeworth"),
        docs_url=None,  # these two load scripts from other sites
        redoc_url=None,
        lifespan=_lifespan,
    )
    access = access or Access()
    app.state.site = site = Site(photos, encoder, public=access.public)
    site.tidy()
    _begin(site.models, model, str(photos) if photos else None)
    app.include_router(endpoints.router)
    for router in (
        one.router,
        photos_page.router,
        valuations.router,
        many.router,
        learn.router,
        models.router,
        quality.router,
    ):
        app.include_router(router, include_in_schema=False)
    app.add_api_route("/api", _api_page, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("homeworth.web", "static")]))
    for kind in (HomeworthError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _failed)
    app.add_middleware(Guard, access=access, refuse=_refuse_stranger)
    app.add_middleware(_addressed)
    return app


def _addressed(app: ASGIApp) -> ASGIApp:
    """Notices are worded for a program at the API, and for a person on every page."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        with addressing(door="code" if _is_api(scope) else "page"):
            await app(scope, receive, send)

    return call


def _is_api(scope: Scope) -> bool:
    return scope.get("path", "").startswith(("/api/", "/openapi.json"))


def _begin(library: Library, model: Model | Path | None, folder: str | None) -> None:
    given: dict[str, Any] = {"origin": "given", "photo_folder": folder}
    if isinstance(model, Model):
        library.use(library.keep_model(model, "model", **given))
    elif model:
        library.use(library.keep(model, model.name, file=model.name, **given))
    else:
        try:
            if (served := library.resume()) and folder:
                library.amend(served.key, photo_folder=folder)
        except HomeworthError as error:
            log.warning("%s", error)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    site: Site = app.state.site

    async def sweep() -> None:
        while True:
            await anyio.sleep(_SWEEP_SECONDS)
            await anyio.to_thread.run_sync(site.sweep)

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(sweep)
            yield
            tasks.cancel_scope.cancel()
    finally:
        site.close()


async def _api_page(request: Request) -> Response:
    served = request.app.state.site.models.current
    fields = [field for field in served.form.leading if field.example][:3] if served else []
    example = {field.column: field.example for field in fields} or {"area": 120}
    return pages.page(request, "api.html", example=example, paths=request.app.openapi()["paths"])


def _problem(request: Request, status: int, message: str, field: str = "", **values: Any) -> Response:
    if _is_api(request.scope):
        return JSONResponse({"detail": message, "field": field or None}, status)
    return pages.page(request, "problem.html", status, errors={"": message}, **values)


def _refuse_stranger(request: Request, status: int, message: str) -> Response:
    """The page tells nothing of the model, not even its name."""
    return _problem(request, status, message, current=None, stranger=status != 413)


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HomeworthError):
        refusal = refusal_of(error)
        return _problem(request, refusal.status, str(refusal), refusal.field)
    if isinstance(error, HTTPException):
        message = "There is no such page." if error.status_code == 404 else error.detail
        response = _problem(request, error.status_code, message)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return _problem(request, 422, f"This address has a wrong {first['loc'][-1]}. Go back and try again.")
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    return _problem(request, 500, "Something went wrong in homeworth. The server's terminal has the details.")
