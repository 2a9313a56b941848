"""From a fitted formula to an engine, with ranges from the errors of fits that did not see the row."""

from dataclasses import replace

import numpy as np
import polars as pl

from homeworth import progress
from homeworth.arrays import Floats, Ints
from homeworth.errors import HomeworthError
from homeworth.formula.columns import Columns
from homeworth.formula.equation import Equation
from homeworth.formula.fitting import Fitting
from homeworth.formula.result import FormulaFit
from homeworth.model.engine import Estimates, Fitted
from homeworth.model.engines.formula import FormulaModel, Sources
from homeworth.model.ensemble.split import linked
from homeworth.model.uncertainty.conformal import ConformalScores, unit
from homeworth.study.folds import group_folds
from homeworth.tables import Rows

FEWEST_CHECKS = 5  # cross-fitted prices; fewer cannot support an 80% range
ONE_BY_ONE = 40  # up to this many rows, each is left out on its own


def train_formula(
    fitting: Fitting, fit: FormulaFit, sources: Sources, rows: Rows, dated: str | None, seed: int
) -> tuple[FormulaModel, Fitted]:
    """`rows` are those that were fitted, and `dated` is the fact that is their sale date."""
    equation, size = fit.usable(), len(rows)
    columns, prices = sources.columns(rows.facts, size), rows.numbers("price")

    groups = linked(rows)
    logs, baseline = _cross_fit(fitting, columns, prices, groups, seed)
    checked = np.flatnonzero(~np.isnan(logs))
    if len(checked) < FEWEST_CHECKS:
        raise HomeworthError(
            f"A model needs at least {FEWEST_CHECKS} rows that a fit without them can price, and there "
            f"are {len(checked)}. Add rows, or use fewer coefficients."
        )
    misses = np.log(prices[checked]) - logs[checked]
    spread = unit(misses)
    shape = ConformalScores.of(misses / spread, groups[checked])
    estimates = Estimates(
        logs, np.full(size, spread), np.zeros(size, np.int64), [shape], [""] * size, np.full(size, -1)
    )
    fitted = Fitted(
        estimates, np.arange(size), estimates, "rows, each priced by a fit without it", baseline, groups
    )
    engine = FormulaModel(
        fit=fit,
        sources=sources,
        dated=dated,
        last_day=rows.about.select(pl.max("date")).item(),
        shape=shape,
        spread=spread,
        importance=_importance(equation, sources, columns),
        spans={name: [float(values.min()), float(values.max())] for name, values in columns.numbers.items()},
        known=np.column_stack([prices, equation.prices(columns)[0]]),
    )
    return engine, fitted


def _cross_fit(
    fitting: Fitting, columns: Columns, prices: Floats, groups: Ints, seed: int
) -> tuple[Floats, Floats]:
    """Each row's log estimate by a fit without its fold (or NaN), and that fit's median price."""
    size = len(prices)
    folds = group_folds(groups, size if size <= ONE_BY_ONE else 10 if size <= 50_000 else 5, seed)
    logs, baseline, count = np.full(size, np.nan), np.full(size, np.median(prices)), int(folds.max()) + 1
    for fold in range(count * (count > 1)):
        progress.report("Measuring the error", fold, count)
        own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        baseline[own] = np.median(prices[others])
        if equation := fitting.on_rows(others):
            logs[own] = np.log(equation.prices(columns.take(own))[0])
    return logs, baseline


def _importance(equation: Equation, sources: Sources, columns: Columns) -> dict[str, float]:
    """How far the log price moves when a fact is taken from another row. Comparables are matched by it."""
    random = np.random.default_rng(0)
    own, other = (columns.take(random.integers(columns.height, size=1000)) for _ in range(2))
    swapped = {name: replace(own, numbers={**own.numbers, name: other.numbers[name]}) for name in own.numbers}
    for name, fact in sources.labels.items():
        swapped[fact] = replace(own, labels={**own.labels, name: other.labels[name]})
    before = equation.prices(own)[0]
    moves = {fact: np.nan_to_num(np.log(equation.prices(one)[0] / before)) for fact, one in swapped.items()}
    return {fact: float(move.std() / np.sqrt(2)) for fact, move in moves.items()}
