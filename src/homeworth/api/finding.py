"""`--find`: a home by its id or its address."""

import logging

import numpy as np
import polars as pl

from homeworth.arrays import Ints
from homeworth.errors import HomeworthError
from homeworth.model.appraisal.choices import named
from homeworth.model.state import ModelState
from homeworth.tables import Table
from homeworth.tables.rows import Rows
from homeworth.tables.values.cells import filled
from homeworth.tables.values.headers import says

LISTED = 5

log = logging.getLogger(__name__)


def address_lines(state: ModelState, table: Table) -> pl.Series:
    """Each row's address as it was typed, put together where it has several columns."""
    headers = [
        header
        for header in table.cells.columns
        if (says(header, "address") or says(header, "street")) and not says(header, "person")
        if header not in state.schema.matched(table).values() or header == state.schema.column("label")
    ]
    if not headers:
        return pl.repeat(None, len(table), dtype=pl.String, eager=True)
    parts = pl.DataFrame([filled(table.cells[header]).alias(header) for header in headers])
    return parts.select(
        pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None)
    ).to_series()


def address_of(state: ModelState, table: Table) -> str | None:
    """The address of a table's one row."""
    return address_lines(state, table)[0]


def find_row(state: ModelState, table: Table, rows: Rows, name: str) -> int:
    """The position in a table of the home with this id, label or address. Of its sales, the latest."""
    found = named(rows.about, name)
    if not len(found):
        raise HomeworthError(f"{table.name} has no row with the id or address {name!r}.")
    return _latest(rows.about, found, name)


def find_sale(state: ModelState, name: str) -> tuple[int, dict[str, str]]:
    """The same among the model's own sales, with the cells that the name itself gives."""
    found = named(state.sales.about, name)
    if not len(found):
        raise HomeworthError(f"The model holds no home with the id or address {name!r}.")
    return _latest(state.sales.about, found, name), {}


def _latest(about: pl.DataFrame, found: Ints, name: str) -> int:
    return int(found[np.nan_to_num(about["date"].to_numpy()[found]).argmax()])
