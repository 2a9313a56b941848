"""What the sales themselves say that a change goes with, and how surely.

An engine gives a what-if but no interval for it. This is a robust regression of log price on the
stored facts, place and date, with standard errors clustered by host or home.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.model.features.markets import KM_A_DEGREE
from homeworth.model.features.scaling import Scaler
from homeworth.model.state import ModelState

MOST_ROWS, MOST_FACTS, MOST_LEVELS, MOST_CENTRES = 12_000, 60, 80, 100
ROWS_A_KNOT, BESIDE_A_KNOT = 100, 150  # in all, and on each side: a bend costs a small table its power
RIDGE = 0.1
HUBER = 1.5  # robust standard deviations, beyond which a price counts for less


@dataclass(frozen=True)
class Term:
    """The columns that one fact has in the regression."""

    scaler: Scaler | None = None  # for a number or a flag
    knots: tuple[float, ...] = ()  # on that scale
    levels: tuple[Any, ...] = ()  # of a category, or the items of a list

    def columns(self, cells: pl.Series) -> Floats:
        """A number's first column is linear, and its last marks the blanks."""
        if self.scaler is not None:
            scaled = self.scaler(cells.to_numpy()[:, None].astype(float))
            bent = np.maximum(scaled - np.array([self.knots]), 0)
            return np.nan_to_num(np.hstack([scaled, bent, np.isnan(scaled)]), copy=False)
        has = cells.list.contains if cells.dtype.is_nested() else cells.eq
        marks = [has(level).fill_null(False).to_numpy() for level in self.levels]
        return np.array(marks, float).reshape(len(marks), len(cells)).T


@dataclass(frozen=True)
class Associations:
    """A fitted regression. The effect of each number that may change also has a slope in the home's value."""

    terms: dict[str, tuple[Term, int]]  # with the position of the first column
    slopes: dict[str, int]
    middle: float  # the log value at which the slopes add nothing
    coefficients: Floats
    covariance: Floats

    @staticmethod
    def fit(state: ModelState, rows: Ints, changing: list[str]) -> "Associations":
        """On these of the model's sales, holding fixed the other facts that matter."""
        pool, sales = state.pool, state.sales
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        copies = {copy for name, each in state.traits.copies.items() for copy in each} - {*changing}
        ranked = [name for name in pool.importance if name not in copies][: min(MOST_FACTS, len(rows) // 8)]
        blocks, terms = [np.ones((len(rows), 1))], {}
        for name in dict.fromkeys([*changing, *ranked]):
            cells = sales.column(name).gather(rows)
            term = _term(state, name, cells)
            terms[name] = term, sum(block.shape[1] for block in blocks)
            blocks.append(term.columns(cells))
        design = np.hstack([*blocks, _time(pool.day[rows]), _place(sales.about[rows])])

        price, groups = np.log(pool.price[rows]), np.unique(pool.host[rows], return_inverse=True)[1]
        weights = np.bincount(groups)[groups] ** -0.5  # a host's many listings are not as many opinions
        weights /= weights.mean()
        robust = weights * _huber(np.nan_to_num(price - np.log(pool.expected[rows])))
        value = design @ _solve(design, price - np.median(price), robust)[0]
        numbers = [name for name in changing if name in pool.scaled]
        slopes = {name: design.shape[1] + at for at, name in enumerate(numbers)}
        design = np.column_stack([design, *(design[:, terms[name][1]] * value for name in numbers), value**2])
        price, middle = price - np.median(price), float(np.median(price))
        damping = _huber(price - value)
        coefficients, inverse = _solve(design, price, weights * damping)

        from scipy.sparse import csr_array

        influence = (design * (weights * damping)[:, None]) @ inverse
        leverage = np.einsum("ij,ij->i", influence, design).clip(0, 0.9)
        misses = (price - design @ coefficients) / (1 - leverage)
        scores = csr_array((misses, (groups, np.arange(len(rows))))) @ influence
        steadiness = np.average(damping == 1, weights=weights) / np.average(damping, weights=weights)
        return Associations(terms, slopes, middle, coefficients, scores.T @ scores / steadiness**2)

    def effect(self, name: str, before: Any, after: Any, value: float) -> tuple[float, float]:
        """The change in log price, and its standard error, for a home of this value."""
        term, first = self.terms[name]
        columns = term.columns(pl.Series([before, after], dtype=_dtype(after)))
        contrast = np.zeros(len(self.coefficients))
        contrast[first : first + columns.shape[1]] = columns[1] - columns[0]
        if name in self.slopes:
            contrast[self.slopes[name]] = contrast[first] * (np.log(value) - self.middle)
        return float(contrast @ self.coefficients), float(np.sqrt(contrast @ self.covariance @ contrast))


def _dtype(cell: Any) -> Any:
    return (
        pl.List(pl.String) if isinstance(cell, list) else pl.String if isinstance(cell, str) else pl.Float64
    )


def _term(state: ModelState, name: str, cells: pl.Series) -> Term:
    if name in state.pool.items:
        return Term(levels=tuple(state.pool.items[name][: len(cells) // 8]))
    if name not in state.pool.scaled:
        counts = cells.drop_nulls().rename("level").value_counts().filter(pl.col("count") >= 3)
        return Term(levels=tuple(counts.sort("count", "level", descending=True)["level"].head(MOST_LEVELS)))
    scaler = state.pool.scaled[name][0]
    return Term(scaler, _knots(scaler(cells.to_numpy()[:, None])[:, 0], 4))


def _knots(values: Floats, most: int) -> tuple[float, ...]:
    """Quantiles with enough rows on both sides to bend at."""
    values = values[~np.isnan(values)]
    count = min(most, len(values) // ROWS_A_KNOT)
    knots: Any = (
        np.unique(np.quantile(values, np.arange(1, count + 1) / (count + 1), method="nearest"))
        if count
        else []
    )
    return tuple(
        float(knot) for knot in knots if min((values < knot).sum(), (values > knot).sum()) >= BESIDE_A_KNOT
    )


def _time(days: Floats) -> Floats:
    if np.isnan(days).all():
        return np.empty((len(days), 0))
    years = (days - np.nanmean(days)) / 365.25
    return np.nan_to_num(
        np.column_stack([years, *(np.maximum(years - knot, 0) for knot in _knots(years, 12))])
    )


def _place(about: pl.DataFrame) -> Floats:
    """Bumps around some of the sales, each about as wide as the gaps between them."""
    lat, lon = about.select("lat", "lon").to_numpy().T
    placed = np.flatnonzero(~np.isnan(lat))
    count = min(MOST_CENTRES, len(placed) // 15)
    if count < 3:
        return np.empty((len(lat), 0))
    from scipy.spatial.distance import cdist

    points = KM_A_DEGREE * np.column_stack([lat, lon * np.cos(np.radians(lat))])
    centres = points[placed[np.linspace(0, len(placed) - 1, count).astype(int)]]
    widths = np.sort(cdist(centres, centres), axis=1)[:, 2] + 0.05
    return np.nan_to_num(np.exp(-0.5 * (cdist(points, centres) / widths[None]) ** 2))


def _huber(misses: Floats) -> Floats:
    limit = HUBER * 1.4826 * np.median(np.abs(misses)) + 1e-9
    return limit / np.maximum(np.abs(misses), limit)


def _solve(design: Floats, price: Floats, weights: Floats) -> tuple[Floats, Floats]:
    rooted = design * np.sqrt(weights)[:, None]
    inverse = np.linalg.inv(rooted.T @ rooted + RIDGE * np.eye(design.shape[1]))
    return inverse @ (design.T @ (weights * price)), inverse
