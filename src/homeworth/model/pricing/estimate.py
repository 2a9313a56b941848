"""What a home is worth. Every command, and the backtest, gets its estimates from `estimate`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.model.engine import Estimates, Query, add_notes
from homeworth.model.pricing.query import read_rows, tables_of, with_photos
from homeworth.model.pricing.relevance import introduce
from homeworth.model.state import ModelState
from homeworth.money import rounded
from homeworth.notices import warn
from homeworth.options.groups import PricingOptions
from homeworth.tables import Table
from homeworth.tables.row_notes import notices_by_row, shortened
from homeworth.workers import ahead, spread

OUTSIDE = 0.35  # the least spread, in log price, to add for a place or a kind of which no sale is known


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


def answers(found: Estimates, level: float) -> pl.DataFrame:
    """The columns that `predict` adds. A declined row has nulls."""
    low, high = found.bounds(level)
    amounts = {"estimate": rounded(np.exp(found.log)), "low": rounded(low), "high": rounded(high)}
    frame = pl.DataFrame({**amounts, "note": pl.Series(found.notes, dtype=pl.String)}, nan_to_null=True)
    if found.z is None:
        return frame
    from scipy.special import ndtr

    places = {"z_score": found.z.round(3), "percentile": (100 * ndtr(found.z)).round(1)}
    return frame.hstack(pl.DataFrame(places, nan_to_null=True))


def predict_batches(
    state: ModelState, source: Any, options: PricingOptions
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The table's own cells and their answers, a batch at a time, so that any length fits in memory."""
    tables, options = tables_of(state, source, PricingOptions.of(options), whole=False)
    first = next(tables)
    introduce(state, first, read_rows(state, first, options), options)
    if isinstance(options.photos, str | os.PathLike):  # a worker has another working folder
        options = replace(options, photos=Path(options.photos).absolute())
    rows = declined = 0
    for cells, found in spread(partial(_answer, state, options), chain([first], ahead(tables))):
        rows, declined = rows + found.height, declined + found["estimate"].null_count()
        yield cells, found
    if declined:
        warn("pricing.declined_rows", declined=declined, rows=rows)


def _answer(state: ModelState, options: PricingOptions, table: Table) -> tuple[pl.DataFrame, pl.DataFrame]:
    query = with_photos(state, read_rows(state, table, options), options)
    return table.cells, answers(estimate(state, query), options.level)
