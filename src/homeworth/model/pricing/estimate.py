"""`predict`: an estimate and a range for every row."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.model.pricing.query import PredictOptions, announce, estimate, read_rows, tables_of, with_photos
from homeworth.model.engine import Estimates
from homeworth.model.state import ModelState
from homeworth.model.uncertainty.conformal import check_level
from homeworth.money import rounded
from homeworth.tables import Table, with_answers
from homeworth.workers import ahead, spread

log = logging.getLogger(__name__)


def answers(found: Estimates, level: float) -> pl.DataFrame:
    """The columns that `predict` adds. A declined row has nulls."""
    amounts = dict(
        zip(("estimate", "low", "high"), map(rounded, (np.exp(found.log), *found.bounds(level))), strict=True)
    )
    frame = pl.DataFrame({**amounts, "note": pl.Series(found.notes, dtype=pl.String)}, nan_to_null=True)
    if found.z is None:
        return frame
    from scipy.special import ndtr

    places = pl.DataFrame(
        {"z_score": found.z.round(3), "percentile": (100 * ndtr(found.z)).round(1)}, nan_to_null=True
    )
    return frame.hstack(places)


def _answer(
    state: ModelState, asking: PredictOptions, level: float, table: Table
) -> tuple[pl.DataFrame, pl.DataFrame]:
    query = with_photos(state, read_rows(state, table, asking), asking)
    return table.cells, answers(estimate(state, query), level)


def predict_batches(
    state: ModelState, source: Any, asking: PredictOptions, level: float
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The table's own cells and their answers, a batch at a time, so that any length fits in memory."""
    check_level(level)
    tables, asking = tables_of(state, source, asking, whole=False)
    first = next(tables)
    announce(state, first, read_rows(state, first, asking), asking)
    if isinstance(asking.photos, str | os.PathLike):
        asking = replace(asking, photos=Path(asking.photos).absolute())  # a worker has another working folder
    rows = declined = 0
    for cells, found in spread(partial(_answer, state, asking, level), chain([first], ahead(tables))):
        rows, declined = rows + found.height, declined + found["estimate"].null_count()
        yield cells, found
    if declined:
        log.warning("%s of %s rows have no estimate; the note column says why.", f"{declined:,}", f"{rows:,}")


def predict_frames(
    state: ModelState, source: Any, asking: PredictOptions, level: float
) -> Iterator[pl.DataFrame]:
    """Every row with its own columns and then the answers, a batch at a time."""
    return (with_answers(cells, found) for cells, found in predict_batches(state, source, asking, level))


def like_input(source: Any, frame: pl.DataFrame) -> Any:
    """A pandas frame, with the source's index and its columns untouched, for a pandas source."""
    if not type(source).__module__.startswith("pandas"):
        return frame
    if len(source) != frame.height:  # its blank rows were no data rows
        return type(source)(frame.to_dict(as_series=False))
    added = frame.columns[frame.columns.index("estimate") :]
    names = {name: name for name in source.columns}
    for name in (name for name in added if name in names):
        while names[name] in added or names[name] in source.columns:
            names[name] += "_input"
    return source.rename(columns=names).assign(**{name: frame[name].to_numpy() for name in added})
