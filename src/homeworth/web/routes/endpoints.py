"""The JSON API. Each call takes JSON, or multipart where there are files."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.datastructures import FormData

from homeworth.api.asking import PredictOptions
from homeworth.api.dealing import find_deals
from homeworth.api.predicting import predict_batches
from homeworth.tables import Table, read_table
from homeworth.web.intake.guard import is_multipart
from homeworth.web.intake.held_photos import Photo, as_files, check_count
from homeworth.web.intake.notices import gathering
from homeworth.web.intake.refusals import Refusal, blaming, renamed
from homeworth.web.intake.uploads import (
    check_shape,
    files_of,
    form_of,
    private_folder,
    save_photos,
    save_table,
    texts_of,
)
from homeworth.web.models.served import Served
from homeworth.web.routes import shapes
from homeworth.web.site import Site, TheSite

Call = TypeVar("Call", bound=shapes.PredictCall)
_QUICK_BYTES = 20_000  # a JSON call of this size has a few rows
_REFUSALS = {
    401: "The server needs its token.",
    403: "The request names a foreign host, or comes from another site.",
    409: "The server has no model yet.",
    413: "The request is past a limit.",
    422: "The input cannot be used.",
}

router = APIRouter(prefix="/api")


def _described(call: type[shapes.PredictCall], answer: type) -> dict[str, Any]:
    """The route's part of the OpenAPI document. FastAPI cannot work out a body that comes in two forms."""
    schema = call.model_json_schema()
    file = {"type": "string", "format": "binary"}
    rows = {"type": "string", "description": "The rows as a JSON array. Give this or `table`."}
    files = {
        "table": file | {"description": "A CSV, Excel, Parquet or JSON lines file."},
        "photos": {
            "type": "array",
            "items": file,
            "description": "With one row, its photos. With several, photos named by their rows' ids, or a "
            "zip of them. Without rows, each photo is a row of its own; in `explain` they are one home's.",
        },
    }
    multipart = schema | {"properties": schema["properties"] | {"rows": rows} | files}
    content = {
        "application/json": {"schema": schema | {"required": ["rows"]}},
        "multipart/form-data": {"schema": multipart},
    }
    return {
        "response_model": answer,
        "responses": {
            code: {"model": shapes.Problem, "description": text} for code, text in _REFUSALS.items()
        },
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }


@router.get("/health")
async def health(site: TheSite) -> shapes.Health:
    """Whether the server is up, and has a model."""
    return shapes.Health(status="ok", model=site.models.current is not None, fitting=site.workshop.fitting)


@router.post("/predict", **_described(shapes.PredictCall, shapes.Predictions))
async def predict(request: Request, site: TheSite) -> Response:
    """An estimate and a range for each row."""

    def work(
        served: Served, call: shapes.PredictCall, table: Table, asking: PredictOptions
    ) -> dict[str, Any]:
        batches = predict_batches(served.model.state, table, asking, call.level) if len(table) else ()
        return {"rows": [row for _, answers in batches for row in answers.to_dicts()]}

    return await _answer(request, site, shapes.PredictCall, work)


@router.post("/explain", **_described(shapes.ExplainCall, shapes.Statement))
async def explain(request: Request, site: TheSite) -> Response:
    """One row's estimate, with a statement that adds up and comparables."""

    def work(
        served: Served, call: shapes.ExplainCall, table: Table, asking: PredictOptions
    ) -> dict[str, Any]:
        return served.model.explain(
            table, call.row, level=call.level, comparables=call.comparables, **asdict(asking)
        )

    return await _answer(request, site, shapes.ExplainCall, work)


@router.post("/deals", **_described(shapes.DealsCall, shapes.Deals))
async def deals(request: Request, site: TheSite) -> Response:
    """A verdict on each row's own price, best deal first."""

    def work(served: Served, call: shapes.DealsCall, table: Table, asking: PredictOptions) -> dict[str, Any]:
        found = find_deals(served.model.state, table, asking, call.level)
        return {"rows": found.answers[found.order].to_dicts(), "summary": found.summary}

    return await _answer(request, site, shapes.DealsCall, work)


async def _answer(
    request: Request,
    site: Site,
    shape: type[Call],
    work: Callable[[Served, Call, Table, PredictOptions], dict[str, Any]],
) -> Response:
    served = site.models.need()

    def run(body: bytes | None, form: FormData) -> Response:
        call = _parsed(shape, body, form)
        with (
            gathering() as notices,
            _inputs(served, call, form) as (table, asking, names),
            blaming("", names),
        ):
            result = work(served, call, table, asking)
        return JSONResponse(result | {"notices": [renamed(notice, names) for notice in notices]})

    if not is_multipart(request):
        body = await request.body()
        return await (site.quickly if len(body) < _QUICK_BYTES else site.slowly)(
            lambda: run(body, FormData())
        )
    async with form_of(request) as form:
        small = not files_of(form, "table") and len(form.multi_items()) < 10
        small &= sum(map(len, texts_of(form).values())) < _QUICK_BYTES
        return await (site.quickly if small else site.slowly)(lambda: run(None, form))


def _parsed(shape: type[Call], body: bytes | None, form: FormData) -> Call:
    try:
        if body is not None:
            return shape.model_validate_json(body)
        given: dict[str, Any] = {name: text for name, text in texts_of(form).items() if text}
        given |= {name: "a file" for name in form if name not in ("table", "photos") and files_of(form, name)}
        if "rows" in given:
            given["rows"] = shapes.PredictCall.model_validate_json(f'{{"rows": {given["rows"]}}}').rows
        return shape.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        field, where = str(first["loc"][0]) if first["loc"] else "", first["loc"]
        if field == "rows" and first["type"] == "too_long":
            most = first["ctx"]["max_length"]
            raise Refusal(
                f"There are more than the limit of {most:,} rows. Upload a table.", field, 413
            ) from error
        if field == "rows" and len(where) > 2:
            message = (
                f"Row {int(where[1]) + 1}, {json.dumps(where[2])[:80]}: give text, a finite number or null."
            )
            raise Refusal(message, field) from error
        raise Refusal(f"{field[:80] or 'The body'}: {first['msg']}.", field[:80]) from error


@contextmanager
def _inputs(
    served: Served, call: shapes.PredictCall, form: FormData
) -> Iterator[tuple[Table, PredictOptions, dict[str, str]]]:
    """The table, its photos, and the user's names for their files, which last as long as the block."""
    tables, uploads, names = files_of(form, "table"), files_of(form, "photos"), {}
    rows, photos = call.rows, served.folder if call.folder else None
    if uploads and not served.sees_photos and rows is None and not tables:
        raise Refusal("This model did not learn from photos, so it cannot price one.", "photos")
    if (rows is None) == (not tables) and (tables or not uploads):
        raise Refusal('Give either rows, as in {"rows": [{"area": 120}]}, or a table, or photos.', "rows")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(private_folder()) if tables or uploads else "")
        if tables:
            saved = save_table(tables, folder)
            table, names = saved.read(call.sheet), saved.names
        else:
            apart = rows is None and not isinstance(call, shapes.ExplainCall)
            rows = [{}] * (len(uploads) if apart else 1) if rows is None else rows
            check_shape(len(rows), len({column for row in rows for column in row}), "The request", "rows")
            table = read_table(rows)
        given: Any = photos
        if uploads and not tables and (call.rows is None or len(table) == 1):
            check_count(len(uploads))
            files = stack.enter_context(as_files([Photo.of(upload) for upload in uploads]))
            given = [files] if len(table) == 1 else [[file] for file in files]
        elif uploads:
            given = save_photos(uploads, folder)
            names = names | {str(given): "the upload"}
        price = call.price if isinstance(call, shapes.DealsCall) else None
        yield table, PredictOptions(given, call.as_of, call.market, price, dayfirst=call.dayfirst), names
