"""The one home that `explain` and `improve` are about: a table's row, a stored sale, or a few facts."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.asking import PredictOptions, announce, read_rows, tables_of, with_photos
from homeworth.api.changing import Change, changed, resolved
from homeworth.api.finding import address_of, find_row, find_sale
from homeworth.errors import HomeworthError
from homeworth.model.engine import Query
from homeworth.model.features.addresses import HOUSES
from homeworth.model.state import ModelState
from homeworth.money import iso_date
from homeworth.tables import Table

Changes = Mapping[str, Any] | Sequence[str]  # column: value, or `COL=VALUE`
Names = str | int | Sequence[str | int]  # one, or several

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


def ask_subject(
    state: ModelState,
    source: Any,
    asking: PredictOptions,
    row: int | None = None,
    find: str | int | None = None,
    changes: Changes | None = None,
) -> Asked:
    """Pick the home and make the changes. Only its own photos are read."""
    if row is not None and find is not None:
        raise HomeworthError("Give --row or --find, not both.")
    if source is None and (row is not None or not (changes or find is not None)):
        raise HomeworthError(
            "Give a table, or describe the home with --set COL=VALUE, or --find one of the model's own."
        )
    query: Query | None
    place: dict[str, Any] = {}
    if source is not None:
        tables, asking = tables_of(state, source, asking, whole=True)
        whole = next(tables)
        query = read_rows(state, whole, asking)
        at = _position(whole, row) if find is None else find_row(state, whole, query.rows, str(find))
        table = replace(whole, cells=whole.cells[at : at + 1], first_row=whole.first_row + at)
        query = query.take(np.array([at]))
        if isinstance(asking.photos, list | tuple):
            asking = replace(asking, photos=asking.photos[at : at + 1])
    else:
        table = Table(pl.DataFrame(), "the description")
        if find is not None:
            table, place = _stored(state, str(find))
        query = None if find is None else read_rows(state, table, asking)

    cells = resolved(state, table, changes or {})
    before, made = None, list[Change]()
    if cells:
        before = query
        table, query, made = changed(state, table, query, cells, asking)
    assert query is not None
    announce(state, table, query, asking)
    query = with_photos(state, _placed(query, place), asking)
    about, matched = query.rows.about.row(0, named=True), state.schema.matched(table)
    price = matched.get(state.schema.column("price") or "")
    dated = state.schema.column("date") in matched and about["date"] is not None
    sold = state.schema.price_kind == "sale" and dated and asking.price is None and price not in cells
    if before and made:
        before = _placed(before, place)
        unpriced = before.rows.about.with_columns(price=pl.lit(None, pl.Float64))
        before = replace(before, rows=replace(before.rows, about=unpriced), photos=query.photos)
    folder = Path(asking.photos) if isinstance(asking.photos, str | os.PathLike) else None
    files = _photo_files(query, asking)
    return Asked(query, address_of(state, table), sold, files, folder, before if made else None, made)


def _position(table: Table, row: int | None) -> int:
    row = 1 if row is None else row
    if not 1 <= row <= len(table):
        raise HomeworthError(f"There is no row {row}: {table.name} has data rows 1 to {len(table):,}.")
    return row - 1


def _stored(state: ModelState, name: str) -> tuple[Table, dict[str, Any]]:
    """A home that the model learned from, as it last sold but without the price and date, and its place."""
    schema, sales = state.schema, state.sales
    at, known = find_sale(state, name)
    about = sales.about.row(at, named=True)
    cells = {
        schema.column(role): about[key]
        for role, key in (("id", "id"), ("label", "label"), ("market", "market"))
    }
    place = {axis: about[axis] for axis in ("lat", "lon")}
    if sales.addresses:
        street, tens = sales.addresses.keys.select("name", "number").row(at)
        place |= {"street": street, "house_number": tens * HOUSES if street else None}
    facts = sales.facts.row(at, named=True) if sales.facts.width else {}
    facts |= {} if sales.items is None else sales.items.row(at, named=True)
    for spec in schema.specs:
        if (cell := facts.get(spec.name)) is not None and spec.column != schema.column("date"):
            if not spec.part:
                cells[spec.column] = date.fromisoformat(iso_date(cell) or "") if spec.kind == "date" else cell
            elif spec.part == "words":
                cells[spec.column] = f"{cells.get(spec.column, '')} {cell}"
        elif spec.blanks == "spelled":
            cells.setdefault(spec.column, "NA")
    log.info("Its facts are those that the model keeps of row %s of %s.", about["row"], about["file"])
    given = {header: [cell] for header, cell in (cells | known).items() if header and cell is not None}
    return Table(pl.DataFrame(given), about["file"], first_row=about["row"], typed=True), place


def _placed(query: Query, place: dict[str, Any]) -> Query:
    """With these columns of `about` wherever it has none of its own."""
    filled = (pl.col(name).fill_null(cell) for name, cell in place.items() if cell is not None)
    rows = replace(query.rows, about=query.rows.about.with_columns(filled))
    return replace(query, rows=rows) if place else query


def _photo_files(query: Query, asking: PredictOptions) -> list[Path]:
    if query.photos is None or asking.photos is None:
        return []
    used = query.photos.files[0]
    if isinstance(asking.photos, str | os.PathLike):
        return [Path(asking.photos) / name for name in used]
    given = [Path(file) for file in asking.photos[0]]
    return [file for file in given if file.name in used and file.name not in query.photos.broken]
