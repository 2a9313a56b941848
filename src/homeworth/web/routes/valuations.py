"""The valuation of one home as a page to hand over: printed, saved, and opened again."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from homeworth.report.grid_workbook import write_workbook
from homeworth.report.valuation_words import about
from homeworth.web.intake.held_photos import hold
from homeworth.web.intake.uploads import form_of, private_folder
from homeworth.web.pricing.appraisal import Home
from homeworth.web.pricing.valuations import ValuationRecord
from homeworth.web.routes import one, pages
from homeworth.web.site import Site, TheSite

router = APIRouter()


def _valuation(site: Site, home: Home) -> tuple[str, dict[str, Any]]:
    made = home.valuation(site.valuations.logo)
    site.valuations.remember_preparer(home.typed.get("preparer", ""))
    return made


@router.post("/valuation")
async def to_print(request: Request, site: TheSite) -> Response:
    """The page to print. Nothing of the home is kept."""

    def page(home: Home) -> Response:
        return pages.document(request, _valuation(site, home)[0], "", printable=True)

    async with form_of(request) as form:
        return await site.slowly(lambda: one.answer(request, site, form, page))


@router.post("/grid.xlsx")
async def workbook(request: Request, site: TheSite) -> Response:
    """The grid with its sums as formulas, so that an adjustment can be changed."""

    def write(home: Home) -> Response:
        with private_folder() as folder:
            write_workbook(home.appraise(), file := Path(folder, "grid.xlsx"))
            return pages.attachment(file.read_bytes(), file.name)

    async with form_of(request) as form:
        return await site.slowly(lambda: one.answer(request, site, form, write))


@router.post("/valuations")
async def save(request: Request, site: TheSite) -> Response:
    """Keep the page, and go to it."""

    def keep(home: Home) -> Response:
        (html, found), served = _valuation(site, home), home.served
        record = ValuationRecord(
            name=home.title,
            model=served.key,
            model_name=served.name,
            amount=about(found["estimate"], found),
            fields=home.fields,
        )
        site.valuations.save(record, html, home.photos)
        return RedirectResponse(f"/valuations/{record.key}", 303)

    async with form_of(request) as form:
        return await site.slowly(lambda: one.answer(request, site, form, keep))


@router.get("/valuations/{key}")
async def saved(request: Request, site: TheSite, key: str) -> Response:
    """A saved page, as it was."""

    def page() -> Response:
        record, html = site.valuations.record(key), site.valuations.page(key)
        return pages.document(request, html, "models", printable=True, saved=record)

    return await site.quickly(page)


@router.get("/valuations/{key}/form")
async def reopen(request: Request, site: TheSite, key: str) -> Response:
    """Price one, filled in as it was: with the same model if that is still kept, else the one in use."""

    def page() -> Response:
        record = site.valuations.record(key)
        photos = [("photo", hold(site.photos, photo)) for photo in site.valuations.photos(key)]
        model = record.model if site.models.shelf.get(record.model) else ""
        return one.answer(request, site, FormData([*record.fields, *photos, ("model", model)]))

    return await site.slowly(page)


@router.post("/valuations/{key}/remove")
async def remove(site: TheSite, key: str) -> Response:
    """Delete a saved valuation."""
    await site.quickly(lambda: site.valuations.shelf.remove(key))
    return RedirectResponse("/models#valuations", 303)
