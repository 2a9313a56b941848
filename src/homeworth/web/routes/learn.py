"""The pages that learn a model: the upload, the check of its columns, and the fit."""

import io
from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from homeworth.errors import HomeworthError
from homeworth.photos import thumbnail_jpeg
from homeworth.report.summaries.reading import SET_ASIDE
from homeworth.tables import write_csv
from homeworth.tables.options import KEEPABLE
from homeworth.web.intake.refusals import Refusal, refusal_of
from homeworth.web.intake.uploads import files_of, form_of, texts_of
from homeworth.web.learning.corrections import ROLES
from homeworth.web.learning.workshop import demo_sales
from homeworth.web.routes import pages
from homeworth.web.site import Site, TheSite

router = APIRouter(prefix="/learn")


@router.get("")
async def show(request: Request, site: TheSite, earlier: str = "", only_test: str = "") -> Response:
    """The upload, and the tables that are waiting. With an `earlier` model, its refit or its backtest."""
    return await site.quickly(
        lambda: _upload_page(request, site, {"earlier": earlier, "only_test": only_test})
    )


def _upload_page(
    request: Request, site: Site, typed: dict[str, str], refusal: Refusal | None = None
) -> Response:
    status, errors = (refusal.status, {refusal.field: str(refusal)}) if refusal else (200, {})
    earlier = site.models.record(typed["earlier"]) if typed.get("earlier") else None
    drafts = list(site.workshop.drafts.values())
    return pages.page(
        request, "learn.html", status, errors=errors, typed=typed, earlier=earlier, drafts=drafts
    )


async def _act(site: Site, action: Callable[[], str], failed: Callable[[Refusal], Response]) -> Response:
    """The browser is sent on to the address that the action returns, so that a reload does not repeat it."""
    try:
        return RedirectResponse(await site.slowly(action), 303)
    except HomeworthError as error:
        refusal = refusal_of(error)
        return await site.quickly(lambda: failed(refusal))


@router.post("/upload")
async def upload(request: Request, site: TheSite) -> Response:
    """Tables of sales, and perhaps files to join and photos."""
    async with form_of(request) as form:
        return await _act(
            site,
            lambda: f"/learn/{site.workshop.upload(form).key}",
            lambda refusal: _upload_page(request, site, texts_of(form), refusal),
        )


@router.post("/demo")
async def demo(request: Request, site: TheSite, tested: str = "") -> Response:
    """Start the demo's fit."""
    return await _act(
        site,
        lambda: f"/learn/{site.workshop.start_demo(tested).key}",
        lambda refusal: _upload_page(request, site, {}, refusal),
    )


@router.get("/later-sales.csv")
async def later_sales(site: TheSite) -> Response:
    """Sales that the demo's model has not seen, to try under Price many."""
    written = io.BytesIO()
    await site.slowly(lambda: write_csv(demo_sales()[1], written))
    return pages.attachment(written.getvalue(), "later-sales.csv")


@router.post("/open")
async def open_model(request: Request, site: TheSite) -> Response:
    """A model file from elsewhere."""

    def action() -> str:
        site.workshop.open_model(files_of(form, "model"))
        return "/"

    async with form_of(request) as form:
        return await _act(site, action, lambda refusal: _upload_page(request, site, {}, refusal))


@router.get("/{key}")
async def step(request: Request, site: TheSite, key: str) -> Response:
    """Whichever step this table is at."""
    return await site.quickly(lambda: _step(request, site, key))


def _step(request: Request, site: Site, key: str, refusal: Refusal | None = None) -> Response:
    if not refusal and (done := site.workshop.finished.get(key)):
        return RedirectResponse(done, 303)
    try:
        draft = site.workshop.find(key)
    except Refusal as gone:
        return _upload_page(request, site, {}, gone)
    job, problem = draft.job, refusal or draft.refusal
    status, errors = refusal.status if refusal else 200, {problem.field: str(problem)} if problem else {}
    if job and job.running:
        return pages.page(request, "fitting.html", status, errors=errors, job=job, draft=draft)
    return pages.page(
        request,
        "columns.html",
        status,
        errors=errors,
        typed=draft.typed,
        draft=draft,
        job=job,
        roles=ROLES,
        keepable=KEEPABLE,
        reasons={reason: why.partition(" (--")[0] for reason, why in SET_ASIDE.items()},
    )


async def _change(
    request: Request, site: Site, key: str, change: Callable[[], None], then: str = ""
) -> Response:
    def action() -> str:
        change()
        return then or f"/learn/{key}"

    return await _act(site, action, lambda refusal: _step(request, site, key, refusal))


@router.post("/{key}/columns")
async def revise(request: Request, site: TheSite, key: str) -> Response:
    """The user's corrections and, if they pressed that button, the start of the fit."""
    async with form_of(request) as form:
        return await _change(request, site, key, lambda: site.workshop.revise(key, texts_of(form)))


@router.post("/{key}/files")
async def change_files(request: Request, site: TheSite, key: str) -> Response:
    """More sales, files to join, other photos, or the removal of one of those."""
    async with form_of(request) as form:
        return await _change(request, site, key, lambda: site.workshop.change_files(key, form))


@router.post("/{key}/discard")
async def discard(request: Request, site: TheSite, key: str) -> Response:
    """Remove the uploaded tables and photos."""
    return await _change(request, site, key, lambda: site.workshop.discard(key), "/learn")


@router.post("/{key}/cancel")
def cancel(site: TheSite, key: str) -> Response:
    """End the fit. This waits in no queue."""
    site.workshop.cancel(key)
    return RedirectResponse(f"/learn/{key}", 303)


@router.get("/{key}/photos/{number}.jpg")
async def sample_photo(site: TheSite, key: str, number: int) -> Response:
    """A small copy of one of the photos that the page shows beside their rows."""
    preview = site.workshop.find(key).preview
    if preview is None or number not in range(len(preview.samples)):
        raise Refusal("There is no such photo.", status=404)
    return pages.picture(await site.quickly(lambda: thumbnail_jpeg(preview.samples[number].file)))
