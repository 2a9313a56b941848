"""Turning what a user gives, a table or photos or both, into a query for a model."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth import photos as photo_tools
from homeworth.api.photo_input import PhotoInput, encode, photo_paths, some
from homeworth.arrays import Mask
from homeworth.errors import HomeworthError
from homeworth.model.engine import Estimates, Query, add_notes
from homeworth.model.state import ModelState
from homeworth.money import iso_date
from homeworth.notices import Notice
from homeworth.tables import Joins, Schema, Table, parse_date, read_batches, read_table, text_column
from homeworth.tables.row_notes import notices_by_row, shortened
from homeworth.tables.rows import Rows

OUTSIDE = 0.35  # the least spread, in log price, to add for a place or a kind of which no sale is known

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PredictOptions:
    """The options of every job that prices rows."""

    photos: PhotoInput | None = None
    as_of: str | date | None = None
    market: str | None = None
    price: str | int | None = None
    sheet: str | None = None
    encoding: str | None = None
    join: Joins | None = None
    dayfirst: bool | None = None


def bare_photos(source: Any) -> list[Path]:
    """The files, if the source is one photo or a list of them and not a table."""
    items = source if isinstance(source, list | tuple) else [source]
    files = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    pictures = [file for file in files if photo_tools.is_photo(file)]
    if len(files) > 1 and len(pictures) < len(files):
        raise HomeworthError(
            "Give one table, or one or more photos. A table's photos are named with --photos DIR."
        )
    for file in pictures:
        if not file.is_file():
            raise HomeworthError(f"There is no photo {file}.")
    return pictures


def tables_of(
    state: ModelState, source: Any, asking: PredictOptions, *, whole: bool
) -> tuple[Iterator[Table], PredictOptions]:
    """The source in batches, or `whole`. Bare photos become a table with a row for each."""
    if pictures := bare_photos(source):
        if state.encoding is None:
            raise HomeworthError(
                "This model did not learn from photos, so it cannot price one. Fit it with --photos."
            )
        for file in pictures:
            photo_tools.load_photo(
                file, 32
            )  # there is nothing else to price it by, so a broken one is an error
        table = read_table(pl.DataFrame({"photo": [str(file) for file in pictures]}))
        return iter([table]), replace(asking, photos=[[file] for file in pictures])
    if isinstance(source, list | tuple) and len(source) == 1 and isinstance(source[0], str | os.PathLike):
        source = source[0]
    if hasattr(source, "iloc") and not hasattr(source, "columns"):  # one row of a pandas frame
        source = source.to_frame().T.infer_objects()
    opening: dict[str, Any] = {"sheet": asking.sheet, "encoding": asking.encoding, "join": asking.join}
    if whole or not isinstance(source, str | os.PathLike) or isinstance(asking.photos, list | tuple):
        return iter([read_table(source, **opening)]), asking
    return iter(read_batches(source, **opening)), asking


def ask(state: ModelState, source: Any, asking: PredictOptions) -> tuple[Table, Query]:
    """Read a whole table, or bare photos, and tell the user what its estimates rest on."""
    tables, asking = tables_of(state, source, asking, whole=True)
    table = next(tables)
    rows = read_rows(state, table, asking)
    announce(state, table, rows, asking)
    return table, with_photos(state, rows, asking)


def read_rows(state: ModelState, table: Table, asking: PredictOptions, *, own_sales: bool = True) -> Query:
    """The table's rows by the model's schema, dated and placed in their market. No photo is read yet."""
    price = None if asking.price is None else str(asking.price)
    rows = state.schema.apply(table, price=price, dayfirst=asking.dayfirst)
    about = rows.about
    if asking.as_of is not None:
        day = parse_date(str(asking.as_of), asking.dayfirst)
        about = about.with_columns(date=pl.lit(day if state.last_day() is not None else None, pl.Float64))
    if asking.market is not None:
        if asking.market.casefold() not in [name.casefold() for name in state.market_names]:
            known = (
                f"Its markets are {', '.join(state.market_names)}"
                if state.market_names
                else "It has just one"
            )
            raise HomeworthError(
                f"The model has no market {asking.market!r}. {known}; `adapt` moves it to a new one."
            )
        about = about.with_columns(market=pl.lit(asking.market))
    elif state.market_names and state.schema.column("market") is None:
        named = [name for name in state.market_names if Path(table.name).name.split(".")[0] == name]
        about = about.with_columns(market=pl.lit(named[0] if named else None, pl.String))
        if table.lookup("market") and "market" not in map(str.casefold, state.schema.headers):
            about = about.with_columns(market=text_column(table, "market"))
    borrowed = state.borrowed.apply(table, dayfirst=asking.dayfirst) if state.borrowed else None
    rows = Rows(rows.facts, rows.unknown, about)
    if book := state.sales.addresses:
        rows = book.completed(rows, state.sales.facts, state.sales.about, state.traits, own_sales)
    return Query(rows, None, borrowed, own_sales)


def with_photos(state: ModelState, query: Query, asking: PredictOptions) -> Query:
    """Add the photos' features, if the model and the user both have photos."""
    if state.encoding is None or asking.photos is None:
        return query
    paths, folders = photo_paths(query.rows, asking.photos)
    found = encode(query.rows, paths, folders, state.encoding, state.placeholders)
    if folders:
        why = (
            "" if query.rows.about["id"].count() else ": the table has no ids to match the files' names with"
        )
        notes = [
            note or ([] if shown else [Notice(f"No photo was found{why}.")])
            for note, shown in zip(found.notes, found.present.tolist(), strict=True)
        ]
        found = replace(found, notes=notes)
    if (usual := state.sales.usual_photos) >= 2:
        few = np.flatnonzero([0 < len(files) <= usual / 2 for files in found.files])
        for row in few:
            found.notes[row].append(
                Notice(f"The model learned from about {usual:g} photos a listing: give more.")
            )
    return replace(query, photos=found)


def announce(state: ModelState, table: Table, query: Query, asking: PredictOptions) -> None:
    """Refuse a table that gives the model nothing to go by, and say which date the estimates are for."""
    schemas = [schema for schema in (state.schema, state.borrowed) if schema]
    wanted = [
        name
        for schema in schemas
        for name in (
            *schema.facts,
            schema.column("latitude"),
            *schema.places.parts.values(),
            schema.places.has_addresses and schema.column("id"),
        )
        if name
    ]
    pictured = state.encoding is not None and asking.photos is not None
    if not pictured and not any(name in wanted for schema in schemas for name in schema.matched(table)):
        if wanted:
            ranked = sorted(dict.fromkeys(wanted), key=lambda name: -state.engine.importance.get(name, 0))
            raise HomeworthError(
                f"{table.name} has none of the columns that the model learned from, such as "
                f"{', '.join(ranked[:5])}."
            )
        if state.encoding is not None:
            raise HomeworthError(
                "This model prices photos alone. Name their folder with --photos, or give a photo."
            )
    if state.caution:
        log.warning("%s", state.caution)
    _say_unused(state, schemas, table, asking.price)
    if state.encoding is None and asking.photos is not None:
        log.warning("The model did not learn from photos, so they are not used.")
    if state.encoding is not None and asking.photos is None:
        log.info("The model learned from photos too; add --photos DIR to use them.")
    dated, last = query.rows.about["date"].count(), iso_date(state.last_day())
    if last is None:
        if asking.as_of is not None:
            log.warning("The model learned from prices without dates, so --as-of changes nothing.")
    elif asking.as_of is not None:
        log.info(
            "Estimates are as of %s.", iso_date(query.rows.about["date"][0]) if len(query) else asking.as_of
        )
    elif dated == len(query):
        log.info("Each estimate is as of its row's own date.")
    else:
        where = "the row's own date, or else " * bool(dated)
        log.info("Estimates are as of %s%s, the latest date that the model knows.", where, last)


def _say_unused(state: ModelState, schemas: list[Schema], table: Table, price: str | int | None) -> None:
    """A fact that was given under another name would otherwise be dropped without a word."""
    matches = [schema.matched(table) for schema in schemas]
    used = {header for matched in matches for header in matched.values()}
    known = {header.casefold() for schema in schemas for header in schema.headers}
    read = used | {state.schema.photo_column(table), None if price is None else table.lookup(price)}
    unused = [name for name in table.cells.columns if name not in read and name.casefold() not in known]
    absent = {
        schema.source(fact): state.engine.importance.get(fact, 0)
        for schema, matched in zip(schemas, matches, strict=True)
        for fact in schema.facts
        if schema.source(fact) not in matched
    } if used and unused else {}  # fmt: skip
    if absent:
        names = some(sorted(absent, key=lambda name: -absent[name]))
        log.warning("Not used, as the model has no such column: %s. It could use %s.", some(unused), names)


def undated_among_dated(state: ModelState, query: Query, asking: PredictOptions) -> Mask:
    """Sales without a date in a table of dated ones. They may be decades old, so they are not judged."""
    undated = query.rows.about["date"].is_null().to_numpy()
    dated = (query.rows.about["date"].is_not_null() & query.rows.about["price"].is_not_null()).any()
    return undated & bool(dated and asking.as_of is None and state.last_day() is not None)


def estimate(state: ModelState, query: Query) -> Estimates:
    """Price the rows. The notes begin with any caution about the model, and what could not be read."""
    found = state.engine.estimate(query)
    notes = [""] * len(query)
    for row, cells in notices_by_row(query.rows.about).items():
        notes[row] = " ".join(map(str, shortened(cells)))
    for more in (
        [" ".join(map(str, own)) for own in query.photos.notes] if query.photos else [],
        found.notes,
    ):
        rows = [row for row, note in enumerate(more) if note]
        add_notes(notes, np.array(rows, int), [more[row].rstrip(".") + "." for row in rows])
    if query.rows.about["outside"].any():
        doubt = max(float(np.log(state.sales.about["price"].to_numpy()).std()), OUTSIDE)
        outside = query.rows.about["outside"].fill_null(False).to_numpy()
        found = replace(found, spread=np.hypot(found.spread, doubt * outside))
    if state.caution:
        notes = [f"{state.caution} {note}".rstrip() for note in notes]
    return replace(found, notes=notes)
