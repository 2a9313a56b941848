"""A table's column as the columns of a small regression: a linear spline, or indicators of its levels."""

import numpy as np
import polars as pl

from homeworth.arrays import Floats

FEW_VALUES = 15  # the widest span of a count or a grade
ROWS_A_KNOT, BESIDE_A_KNOT = 100, 150  # in all, and on each side: a bend costs a small table its power
FEWEST_ROWS = 3  # of a level
SLOPE_PENALTY, BEND_PENALTY, FLAG_PENALTY = 0.3, 10.0, 3.0


def skew(values: Floats) -> float:
    """The third standardised moment; 0 for no values."""
    return (
        float(np.mean((values - values.mean()) ** 3) / (values.std() ** 3 + 1e-300)) if len(values) else 0.0
    )


def is_count(values: Floats) -> bool:
    """Whether numbers, none of them NaN, count something such as rooms, or are a grade."""
    if not len(values) or (values * 4 % 1 != 0).any():
        return False
    return bool(np.ptp(np.quantile(values, [0.02, 0.98])) <= FEW_VALUES)


class NumberTerm:
    """Standardised columns: a slope, hinges at quantiles, and flags for blanks and for zeros.

    A size enters by its logarithm, where that is the less skewed. Outside the sample's range a number stands
    still. Columns that are constant in the sample are left out.
    """

    def __init__(self, sample: pl.Series, most_knots: int) -> None:
        given = sample.drop_nulls().to_numpy()
        logs = np.log(given[given > 0])
        self._logged = (given >= 0).all() and not is_count(given) and abs(skew(logs)) < abs(skew(given))
        given = logs if self._logged else given
        given = given if len(given) else np.zeros(1)
        self._low, self._middle, self._high = np.quantile(given, [0.001, 0.5, 0.999], method="nearest")
        count = min(most_knots, len(given) // ROWS_A_KNOT)
        knots = np.unique(np.quantile(given, np.arange(1, count + 1) / (count + 1), method="nearest"))
        self._knots = [
            knot for knot in knots if min((given < knot).sum(), (given > knot).sum()) >= BESIDE_A_KNOT
        ]
        raw = self._raw(sample)
        self._kept = raw.std(axis=0) > 1e-9
        self._centre, self._spread = raw[:, self._kept].mean(axis=0), raw[:, self._kept].std(axis=0)
        penalties = [SLOPE_PENALTY, *[BEND_PENALTY] * len(self._knots), FLAG_PENALTY, FLAG_PENALTY]
        self.penalties = np.array(penalties)[self._kept]

    def _raw(self, cells: pl.Series) -> Floats:
        values = cells.to_numpy().astype(np.float64)
        blank, zero = np.isnan(values), (values <= 0) & self._logged
        values = np.log(np.where(zero, np.nan, values)) if self._logged else values
        line = np.nan_to_num(values, nan=self._middle).clip(self._low, self._high)
        return np.column_stack([line, *(np.maximum(line - knot, 0) for knot in self._knots), blank, zero])

    def columns(self, cells: pl.Series) -> Floats:
        """The design of these cells."""
        return (self._raw(cells)[:, self._kept] - self._centre) / self._spread


class LevelTerm:
    """An indicator for each of the commonest levels of a category, or items of a list."""

    def __init__(self, sample: pl.Series, most_levels: int) -> None:
        cells = sample.explode() if sample.dtype.is_nested() else sample
        counts = cells.drop_nulls().rename("level").value_counts().filter(pl.col("count") >= FEWEST_ROWS)
        self._levels = counts.sort("count", "level", descending=True)["level"].head(most_levels)
        self.penalties = np.ones(len(self._levels))

    def columns(self, cells: pl.Series) -> Floats:
        """The design of these cells."""
        found = pl.DataFrame({"level": cells}).with_row_index()
        found = found.explode("level") if cells.dtype.is_nested() else found
        found = found.join(self._levels.to_frame().with_row_index("column"), on="level")
        design = np.zeros((len(cells), len(self._levels)))
        design[found["index"].to_numpy(), found["column"].to_numpy()] = 1
        return design


Term = NumberTerm | LevelTerm


def learn_term(sample: pl.Series, most_knots: int, most_levels: int) -> Term:
    """The term that suits a column's type."""
    return NumberTerm(sample, most_knots) if sample.dtype.is_numeric() else LevelTerm(sample, most_levels)
