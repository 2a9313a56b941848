"""The effect of a change on the log price, with a standard error.

An engine gives a what-if but no interval for it. This is a robust regression of log price on the stored
facts, place and date, with standard errors clustered by host or home.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.model.state import ModelState
from homeworth.numerics.neighbours import Neighbours, on_globe
from homeworth.numerics.regression import regress
from homeworth.numerics.robust import huber_weights
from homeworth.numerics.terms import NumberTerm, Term, learn_term
from homeworth.study.folds import group_weights

MOST_ROWS, MOST_FACTS, MOST_LEVELS, MOST_CENTRES = 12_000, 60, 80, 100
MOST_KNOTS, DATE_KNOTS = 4, 12
RIDGE = 0.1
HUBER = 1.5  # robust standard deviations, beyond which a price counts for less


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
            term = learn_term(cells, MOST_KNOTS, len(rows) // 8 if name in pool.items else MOST_LEVELS)
            terms[name] = term, sum(block.shape[1] for block in blocks)
            blocks.append(term.columns(cells))
        dates = sales.about["date"].gather(rows)
        design = np.hstack([*blocks, NumberTerm(dates, DATE_KNOTS).columns(dates), _place(sales.about[rows])])

        price, groups = np.log(pool.price[rows]), np.unique(pool.host[rows], return_inverse=True)[1]
        weights = group_weights(groups) / group_weights(groups).mean()
        robust = weights * huber_weights(np.nan_to_num(price - np.log(pool.expected[rows])), HUBER)
        price, middle = price - np.median(price), float(np.median(price))
        rough = regress(design, price, RIDGE, robust).residuals
        value, damping = price - rough, huber_weights(rough, HUBER)
        numbers = [name for name in changing if name in pool.scaled and len(terms[name][0].penalties)]
        slopes = {name: design.shape[1] + at for at, name in enumerate(numbers)}
        design = np.column_stack([design, *(design[:, terms[name][1]] * value for name in numbers), value**2])
        fit = regress(design, price, RIDGE, weights * damping)

        from scipy.sparse import csr_array

        scores = csr_array((fit.left_out, (groups, np.arange(len(rows))))) @ fit.influence
        steadiness = np.average(damping == 1, weights=weights) / np.average(damping, weights=weights)
        return Associations(terms, slopes, middle, fit.coefficients, scores.T @ scores / steadiness**2)

    def effect(self, name: str, before: Any, after: Any, value: float) -> tuple[float, float]:
        """The change in log price, and its standard error, for a home of this value."""
        term, first = self.terms[name]
        columns = term.columns(pl.Series([before, after], strict=False))
        contrast = np.zeros(len(self.coefficients))
        contrast[first : first + columns.shape[1]] = columns[1] - columns[0]
        if name in self.slopes:
            contrast[self.slopes[name]] = contrast[first] * (np.log(value) - self.middle)
        return float(contrast @ self.coefficients), float(np.sqrt(contrast @ self.covariance @ contrast))


def _place(about: pl.DataFrame) -> Floats:
    """Gaussian radial basis functions around some of the sales, about as wide as the gaps between them."""
    lat, lon = about.select("lat", "lon").to_numpy().T
    placed = np.flatnonzero(~np.isnan(lat))
    count = min(MOST_CENTRES, len(placed) // 15)
    if count < 3:
        return np.empty((len(lat), 0))
    from scipy.spatial.distance import cdist

    points = on_globe(lat, lon)
    centres = points[placed[np.linspace(0, len(placed) - 1, count).astype(int)]]
    widths = Neighbours(centres).nearest(centres, 3)[0][:, 2] + 0.05
    return np.nan_to_num(np.exp(-0.5 * (cdist(points, centres) / widths[None]) ** 2))
