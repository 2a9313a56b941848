"""The one home that `explain` and `improve` are about: a table's row, a stored sale, or a few facts."""

import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.errors import HomeworthError
from homeworth.model.appraisal.finding import address_of, find_row, find_sale
from homeworth.model.appraisal.what_if import Change, changed, resolved
from homeworth.model.appraisal.wording import is_hashed
from homeworth.model.engine import Query
from homeworth.model.features.addresses import HOUSES
from homeworth.model.pricing.query import read_rows, whole_table, with_photos
from homeworth.model.pricing.relevance import check_related, introduce
from homeworth.model.state import ModelState
from homeworth.options.calls import OneHome
from homeworth.options.groups import PricingOptions
from homeworth.photos.listings import ListingPhotos
from homeworth.tables import Rows, Table, text_column

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Asked:
    """A query of one row, and what else is known of the home."""

    query: Query
    address: str | None = None  # as it was typed
    sold: bool = False  # whether the row's price is what it sold for, and not what is asked
    photos: list[Path] = field(default_factory=list)  # those that could be used
    folder: Path | None = None  # in which they were looked for
    before: Query | None = None  # the home without the changes, and without a price
    changes: list[Change] = field(default_factory=list)
    sale: int | None = None  # its position among the model's own sales, if it was picked from them


def ask_subject(state: ModelState, options: OneHome) -> Asked:
    """Pick the home and make the changes. Only its own photos are read."""
    source, row, find, changes = options.table, options.row, options.find, options.set
    if row is not None and find is not None:
        raise HomeworthError("Give --row or --find, not both.")
    if source is None and (row is not None or not (changes or find is not None)):
        raise HomeworthError(
            "Give a table, or describe the home with --set COL=VALUE, or --find one of the model's own."
        )
    query: Query | None
    sale = None
    if source is not None:
        whole, options = whole_table(state, source, options)
        query = read_rows(state, whole, options)
        if not changes:
            check_related(state, whole, query, options)
        at = _position(whole, row) if find is None else find_row(state, whole, query.rows, str(find))
        table = replace(whole, cells=whole.cells[at : at + 1], first_row=whole.first_row + at)
        query = query.take(np.array([at]))
        if isinstance(options.photos, list | tuple):
            options = replace(options, photos=options.photos[at : at + 1])
    elif find is not None:
        sale, typed = find_sale(state, str(find))
        table = _stored(state, sale, typed)
        query = _with_facts(state, read_rows(state, table, options), sale)
    else:
        table, query = Table(pl.DataFrame(), "the description"), None

    cells = resolved(state, table, changes or {})
    before, made = None, list[Change]()
    if cells:
        before = query
        table, query, made = changed(state, table, query, cells, options)
    assert query is not None
    introduce(state, table, query, options)
    query = with_photos(state, _placed(state, query, sale), options)
    about, matched = query.rows.about.row(0, named=True), state.schema.matched(table)
    price, day = (matched.get(state.schema.column(role) or "") for role in ("price", "date"))
    # `as_of` dates every row, so only the row's own cell shows that it has sold.
    dated = day is not None and about["date"] is not None and text_column(table, day)[0] is not None
    sold = state.schema.price_kind == "sale" and dated and options.price is None and price not in cells
    if before and made:
        before = _placed(state, before, sale)
        unpriced = before.rows.about.with_columns(price=pl.lit(None, pl.Float64))
        before = replace(before, rows=replace(before.rows, about=unpriced), photos=query.photos)
    folder = Path(options.photos) if isinstance(options.photos, str | os.PathLike) else None
    files = _photo_files(query, options)
    return Asked(query, address_of(state, table), sold, files, folder, before if made else None, made, sale)


def _position(table: Table, row: int | None) -> int:
    row = 1 if row is None else row
    if not 1 <= row <= len(table):
        raise HomeworthError(f"There is no row {row}: {table.name} has data rows 1 to {len(table):,}.")
    return row - 1


def _stored(state: ModelState, at: int, cells: dict[str, Any]) -> Table:
    """One of the model's own sales as a row, without its price and its date."""
    schema, sales = state.schema, state.sales
    about = sales.about.row(at, named=True)
    own = {schema.column(role): about[role] for role in ("id", "label", "market")}
    for spec in schema.specs:
        if spec.name in state.pool.importance and not spec.part:
            cell = sales.column(spec.name).gather([at]).to_list()[0]
            own[spec.column] = None if is_hashed(cell) else cell
    given = {header: [cell] for header, cell in (own | cells).items() if header and cell is not None}
    log.info("Its facts are those that the model keeps of row %s of %s.", about["row"], about["file"])
    return Table(
        pl.DataFrame(given or {"row": [about["row"]]}), about["file"], first_row=about["row"], typed=True
    )


def _with_facts(state: ModelState, query: Query, at: int) -> Query:
    """With that sale's facts exactly as they were learned, which cells cannot always say."""
    rows, kept = query.rows, state.sales.facts
    facts = rows.facts.with_columns(column[at : at + 1] for column in kept)
    unknown = rows.unknown.with_columns(pl.Series(name, [False]) for name in kept.columns)
    return replace(query, rows=Rows(facts, unknown, rows.about.with_columns(note=pl.lit(None, pl.String))))


def _placed(state: ModelState, query: Query, at: int | None) -> Query:
    """At that sale's place, wherever the row gives none of its own."""
    if at is None:
        return query
    place = state.sales.about.select("lat", "lon").row(at, named=True)
    if state.sales.addresses:
        street, tens = state.sales.addresses.keys.select("name", "number").row(at)
        place |= {"street": street, "house_number": tens * HOUSES if street and tens is not None else None}
    filled = (pl.col(name).fill_null(cell) for name, cell in place.items() if cell is not None)
    return replace(query, rows=replace(query.rows, about=query.rows.about.with_columns(filled)))


def outside_first(photos: ListingPhotos, row: int) -> list[str]:
    """A row's usable photos, led by those of the exterior where the encoder can tell."""
    files, seen = photos.files[row], photos.seen[row] if photos.seen else []
    outside = [file for file, photo in zip(files, seen, strict=False) if photo.scene == "exterior"]
    return list(dict.fromkeys([*outside, *files]))


def _photo_files(query: Query, options: PricingOptions) -> list[Path]:
    if query.photos is None or options.photos is None:
        return []
    used = outside_first(query.photos, 0)
    if isinstance(options.photos, str | os.PathLike):
        return [Path(options.photos) / name for name in used]
    given = [Path(file) for file in options.photos[0]]
    return [file for file in given if file.name in used and file.name not in query.photos.broken]
