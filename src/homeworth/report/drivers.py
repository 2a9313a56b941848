"""What drives the price: for each fact that matters most, its effect at each of its values."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats
from homeworth.model.engine import Query
from homeworth.model.engines.adapted import AdaptedModel
from homeworth.model.engines.ensemble import EnsembleModel
from homeworth.model.ensemble.predictor import Predictor
from homeworth.model.explain.adjustments import price_index
from homeworth.model.state import ModelState
from homeworth.tables.rows import ABOUT, Rows

MOST_CURVES = 9
MOST_RANKED = 12
POINTS = 24
LEVELS = 7  # the commonest, of a category
SLIGHT = 0.03  # of the top fact's importance: less gets no curve

Curve = dict[str, Any]  # name, kind (number, flag or category), values, and effects as shares of the price


def drivers(state: ModelState) -> dict[str, Any]:
    """The facts by importance, the curves of the first, and what those rest on."""
    engine, importance = state.engine, state.engine.importance
    least = max(SLIGHT * max(importance.values(), default=0), 1e-4)
    names = [
        name for name in sorted(importance, key=lambda name: -importance[name]) if importance[name] > least
    ]
    if isinstance(engine, EnsembleModel):
        scale = float(np.mean([market.spread for market in engine.coder.markets]))
        basis, curves = "automatic", _learned(engine.predictor, scale, names)
    elif isinstance(engine, AdaptedModel):
        scale = engine.calibration.slope if engine.calibration else engine.market.spread
        basis, curves = "adapted", _learned(engine.portable.predictor, scale, names)
    else:
        basis, curves = "written", _probed(state, names)
    return {
        "basis": basis,
        "ranking": [
            {"name": name, "share": float(np.expm1(importance[name]))} for name in names[:MOST_RANKED]
        ],
        "curves": list(islice((curve for curve in curves if len(curve["values"]) > 1), MOST_CURVES)),
    }


def index_points(state: ModelState) -> list[dict[str, Any]]:
    """The price index, for a model that has one."""
    engine = state.engine.local if isinstance(state.engine, AdaptedModel) else state.engine
    return [asdict(point) for point in price_index(engine)] if isinstance(engine, EnsembleModel) else []


def _learned(predictor: Predictor, scale: float, names: list[str]) -> Iterator[Curve]:
    """The automatic formula has one effect for each fact, which is read off the listings that it keeps."""
    coder, pool = predictor.coder, predictor.gaps.pool
    effects = scale * predictor.stack.hedonic.effects(coder, pool)
    for name in names:
        if name in coder.numbers and name not in coder.dates:
            at = coder.numbers.index(name)
            given = ~np.isnan(pool.numbers[:, at])
            if given.any():
                values, first = np.unique(pool.numbers[given, at], return_index=True)
                grid = _grid(pool.numbers[given, at])
                yield _curve(name, grid.tolist(), np.interp(grid, values, effects[given, at][first]))
        elif name in coder.levels:
            codes, own = pool.codes[:, list(coder.levels).index(name)], effects[:, coder.facts.index(name)]
            seen = np.unique(codes[codes > 0])[:LEVELS]
            logs = np.array([own[codes == code].mean() for code in seen])
            yield _curve(name, [coder.levels[name][code - 1] for code in seen], logs)


def _probed(state: ModelState, names: list[str]) -> Iterator[Curve]:
    """Price a sample of the sales again, with one fact set to each value in turn."""
    facts = state.sales.facts
    sample = facts.gather_every(facts.height // 100 + 1)

    def logs(rows: pl.DataFrame) -> Floats:
        about = pl.DataFrame(schema=ABOUT).clear(rows.height)
        return state.engine.estimate(Query(Rows(rows, rows.select(pl.all().is_null()), about))).log

    for name in names:
        if name not in facts.columns or state.schema.facts[name] == "date" or not facts[name].count():
            continue
        column = facts[name].drop_nulls().rename("value")
        if column.dtype == pl.String:
            counts = column.value_counts().sort("count", "value", descending=[True, False])
            values = counts["value"].head(LEVELS).to_list()
        else:
            values = _grid(column.to_numpy()).tolist()
        changed = np.array([logs(sample.with_columns(pl.lit(value).alias(name))) for value in values])
        moves = changed - logs(sample)[None]
        priced = ~np.isnan(moves).any(axis=0)
        if priced.any():
            yield _curve(name, values, moves[:, priced].mean(axis=1))


def _grid(values: Floats) -> Floats:
    """Values that occur, without the rare ends that would squeeze the rest of a chart."""
    if len(distinct := np.unique(values)) <= 2:
        return distinct
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    middle = distinct[(distinct >= low) & (distinct <= high)] if high > low else distinct
    return middle if len(middle) <= POINTS else np.unique(np.quantile(middle, np.linspace(0, 1, POINTS)))


def _curve(name: str, values: list[Any], logs: Floats) -> Curve:
    effects = np.expm1(logs).tolist()
    if values == [0, 1]:
        return {"name": name, "kind": "flag", "values": ["no", "yes"], "effects": effects}
    if values and isinstance(values[0], str):
        effects, values = map(list, zip(*sorted(zip(effects, values, strict=True)), strict=True))
        return {"name": name, "kind": "category", "values": values, "effects": effects}
    return {"name": name, "kind": "number", "values": values, "effects": effects}
