"""The pages that learn a model, and those of a model itself: its report and its file."""

import io
from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from homeworth.errors import HomeworthError
from homeworth.tables import write_csv
from homeworth.tables.options import KEEPABLE
from homeworth.web.intake.refusals import Refusal, refusal_of
from homeworth.web.intake.uploads import files_of, form_of, private_folder, texts_of
from homeworth.web.learning.draft import ROLES
from homeworth.web.learning.workshop import demo_sales
from homeworth.web.models.served import Served
from homeworth.web.routes import pages
from homeworth.web.site import Site, TheSite

router = APIRouter()


@router.get("/learn")
async def show(request: Request, site: TheSite) -> Response:
    """Whichever step the server is at."""
    return await site.quickly(lambda: _step(request, site))


def _step(request: Request, site: Site, refusal: Refusal | None = None, sheet: str = "") -> Response:
    fitting, job, draft = site.workshop.fitting, site.workshop.job, site.workshop.draft
    status, errors = (refusal.status, {refusal.field: str(refusal)}) if refusal else (200, {})
    if fitting and draft:
        return pages.page(request, "fitting.html", status, errors=errors, job=job, draft=draft)
    if draft is None:
        return pages.page(request, "learn.html", status, errors=errors, typed={"sheet": sheet})
    if problem := refusal or draft.refusal:
        errors = {"" if problem.field in ("table", "photos", "model") else problem.field: str(problem)}
    elif job and job.error:
        errors = {"": job.error}
    return pages.page(
        request,
        "columns.html",
        status,
        errors=errors,
        typed=draft.typed,
        draft=draft,
        cancelled=job and job.cancelled,
        roles=ROLES,
        keepable=KEEPABLE,
        has_folder=site.workshop.photos is not None,
    )


async def _act(
    request: Request, site: Site, action: Callable[[], object], then: str = "/learn", sheet: str = ""
) -> Response:
    """After an action the browser is sent on, so that a reload does not repeat it."""
    try:
        await site.slowly(action)
    except HomeworthError as error:
        refusal = refusal_of(error)
        return await site.quickly(lambda: _step(request, site, refusal, sheet))
    return RedirectResponse(then, 303)


@router.post("/learn/upload")
async def upload(request: Request, site: TheSite) -> Response:
    """A table, and perhaps its photos."""
    async with form_of(request) as form:
        typed, table, photos = texts_of(form), files_of(form, "table"), files_of(form, "photos")
        sheet = typed.get("sheet", "")
        return await _act(request, site, lambda: site.workshop.upload(table, photos, typed), sheet=sheet)


@router.post("/learn/columns")
async def revise(request: Request, site: TheSite) -> Response:
    """The user's corrections and, if they pressed that button, the start of the fit."""
    async with form_of(request) as form:
        typed = texts_of(form)

    def action() -> None:
        if refusal := site.workshop.revise(typed, start=bool(typed.pop("start", ""))).refusal:
            raise refusal

    return await _act(request, site, action)


@router.post("/learn/demo")
async def demo(request: Request, site: TheSite) -> Response:
    """Start the demo's fit."""
    return await _act(request, site, site.workshop.start_demo)


@router.get("/learn/later-sales.csv")
async def later_sales(site: TheSite) -> Response:
    """Sales that the demo's model has not seen, to try under Price many."""
    written = io.BytesIO()
    await site.slowly(lambda: write_csv(demo_sales()[1], written))
    return pages.attachment(written.getvalue(), "later-sales.csv")


@router.post("/learn/cancel")
def cancel(site: TheSite) -> Response:
    """End the fit. This waits in no queue."""
    site.workshop.cancel()
    return RedirectResponse("/learn", 303)


@router.post("/learn/discard")
async def discard(request: Request, site: TheSite) -> Response:
    """Remove the uploaded table and photos."""
    return await _act(request, site, site.workshop.discard)


@router.post("/learn/open")
async def open_model(request: Request, site: TheSite) -> Response:
    """A model file from earlier."""
    async with form_of(request) as form:
        return await _act(request, site, lambda: site.workshop.open_model(files_of(form, "model")), "/")


@router.post("/models/{key}/use")
async def use(site: TheSite, key: str) -> Response:
    """Let this model give the prices, on the pages and in the API."""
    site.models.current = site.models.find(key)
    return RedirectResponse("/", 303)


@router.get("/models/{key}/file")
async def model_file(site: TheSite, key: str) -> Response:
    """The model, to keep."""
    served = site.models.find(key)

    def write() -> bytes:
        with private_folder() as folder:
            served.model.save(path := Path(folder, "model.homeworth"))
            return path.read_bytes()

    content, served.on_disk = await site.slowly(write), True
    return pages.attachment(content, served.name)


@router.get("/report")
async def current_report(request: Request, site: TheSite) -> Response:
    """How good the model is that gives the prices."""
    if site.models.current is None:
        return RedirectResponse("/learn", 303)
    return await _report(request, site, site.models.current)


@router.get("/models/{key}/report")
async def report(request: Request, site: TheSite, key: str) -> Response:
    """How good any of the models is."""
    return await _report(request, site, site.models.find(key))


async def _report(request: Request, site: Site, served: Served) -> Response:
    if served.model.state.holdout is None:
        return pages.page(request, "unmeasured.html")
    html = await site.slowly(lambda: served.report)
    return pages.document(request, html, "report" if served is site.models.current else "learn")
