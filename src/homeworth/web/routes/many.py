"""The pages that price a table."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from homeworth.api.asking import PredictOptions
from homeworth.errors import HomeworthError
from homeworth.tables import write_table
from homeworth.web.intake.notices import gathering
from homeworth.web.intake.refusals import Refusal, blaming, refusal_of, renamed
from homeworth.web.intake.uploads import files_of, form_of, private_folder, save_photos, save_table, texts_of
from homeworth.web.learning.draft import DAY_ORDERS
from homeworth.web.models.served import Served
from homeworth.web.pricing.appraisal import Options
from homeworth.web.pricing.priced import PAGE, Priced, View
from homeworth.web.routes import pages
from homeworth.web.site import Site, TheSite

router = APIRouter(prefix="/many")


@router.get("")
async def show(request: Request, site: TheSite) -> Response:
    """The form."""
    if site.models.current is None:
        return RedirectResponse("/learn", 303)
    return pages.page(request, "many.html", typed={"judge": "on", "folder": "on"})


@router.post("")
async def price(request: Request, site: TheSite) -> Response:
    """Price the table, and go to its page. The upload is gone by then."""
    served = site.models.need()
    async with form_of(request) as form:
        typed = texts_of(form)
        options = Options.of(served.model.state, typed)
        if options.mistakes:
            return pages.page(request, "many.html", 422, typed=typed, errors=options.mistakes)
        try:
            priced = await site.slowly(lambda: _price(served, form, options))
        except HomeworthError as error:
            refusal = refusal_of(error)
            return pages.page(
                request, "many.html", refusal.status, typed=typed, errors={refusal.field: str(error)}
            )
    return RedirectResponse(f"/many/{site.tables.put(priced, priced.size)}", 303)


def _price(served: Served, form: FormData, options: Options) -> Priced:
    typed = texts_of(form)
    with private_folder() as folder, gathering() as notices:
        saved = save_table(files_of(form, "table"), Path(folder))
        table = saved.read(typed.get("sheet") or None)
        if not len(table):
            raise Refusal(f"{table.name} has no data rows.", "table")
        with blaming("price"):
            column = table.find(typed["price"]) if typed.get("price") else None
        uploaded = save_photos(files_of(form, "photos"), Path(folder))
        asking = PredictOptions(
            photos=uploaded or (served.folder if typed.get("folder") else None),
            as_of=options.as_of,
            market=options.market,
            price=column,
            dayfirst=DAY_ORDERS.get(typed.get("order", "")),
        )
        with blaming("table"):
            priced = Priced.of(served, table, asking, options.level, judge=bool(typed.get("judge")))
    priced.notices = [renamed(notice, saved.names) for notice in notices] + table.notes
    priced.explainable = uploaded is None
    return priced


def _held(site: Site, key: str) -> Priced:
    if (priced := site.tables.get(key)) is None:
        raise Refusal("The server no longer has that table. Upload it again under Price many.", status=404)
    return priced


@router.get("/{key}")
async def results(request: Request, site: TheSite, key: str, view: Annotated[View, Query()]) -> Response:
    """One page of the rows in view."""
    priced = _held(site, key)

    def link(ending: str = "", **changes: Any) -> str:
        query = view.model_copy(update={"page": 1} | changes).model_dump(exclude_defaults=True)
        return f"/many/{key}{ending}?{urlencode(query)}".rstrip("?")

    def render() -> Response:
        positions, errors = priced.select(view)
        last = max(1, -(-len(positions) // PAGE))
        number = min(view.page, last)
        names, facts = priced.own_columns()
        return pages.page(
            request,
            "priced.html",
            422 if errors else 200,
            key=key,
            priced=priced,
            view=view,
            typed=view.model_dump(),
            errors=errors,
            link=link,
            names=names,
            facts=facts,
            rows=priced.rows(positions[(number - 1) * PAGE : number * PAGE], names + facts),
            count=len(positions),
            number=number,
            last=last,
        )

    return await site.quickly(render)


@router.get("/{key}/download.{ending}")
async def download(
    site: TheSite, key: str, ending: Literal["csv", "xlsx"], view: Annotated[View, Query()]
) -> Response:
    """All the rows in view, with all their columns."""
    priced = _held(site, key)
    name = f"{'estimates' if priced.prices is None else 'deals'}.{ending}"

    def write() -> bytes:
        with private_folder() as folder:
            write_table(priced.frame(priced.select(view)[0]), Path(folder, name))
            return Path(folder, name).read_bytes()

    return pages.attachment(await site.slowly(write), name)


@router.get("/{key}/rows/{row}")
async def valuation(request: Request, site: TheSite, key: str, row: int) -> Response:
    """The valuation of one row, counted from 1."""
    priced = _held(site, key)
    if not priced.explainable:
        raise Refusal(
            "The photos of this table have been removed. Price the row under Price one.", status=404
        )
    model, options = priced.served.model, asdict(priced.asking)
    html = await site.slowly(lambda: model.valuation(priced.table, row, level=priced.level, **options))
    return pages.document(request, html, "many", printable=True)
