"""A quick, rough model of the log price, by which columns and rows are judged before the real fit.

It is a robust ridge regression on a sample. Its residuals on that sample are leave-one-out.
"""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints

ROWS = 2500
PLACE, TIME = " place", " time"  # no header begins with a space
_WIDTH = 320  # the most columns of the design
_LEVELS = 120


def ranks(values: Floats) -> Floats:
    """With ties at their mean."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[index]


def rank_correlation(one: Floats, other: Floats) -> float:
    """Spearman's, over the rows that have both; 0 where either is constant."""
    both = np.isfinite(one) & np.isfinite(other)
    one, other = ranks(one[both]), ranks(other[both])
    if len(one) < 3 or not one.std() or not other.std():
        return 0.0
    return float(np.corrcoef(one, other)[0, 1])


def scatter(values: Floats) -> float:
    """A standard deviation that outliers do not move."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


class _Number:
    """A number enters by its logarithm, by its rank with a bend, and by whether it is given."""

    def __init__(self, sample: pl.Series) -> None:
        given = sample.drop_nulls().to_numpy()
        self.logged = len(given) > 0 and given.min() >= 0 and len(np.unique(given)) > 2
        self.known = np.sort(given[given > 0] if self.logged else given)
        raw = self._raw(sample)
        self.centre, self.spread = raw.mean(axis=0), raw.std(axis=0)
        varied = self.spread > 1e-9
        varied[1:3] &= len(np.unique(self.known)) > 3
        self.kept = np.flatnonzero(varied)
        self.penalties = np.array([0.3, 10.0, 10.0, 3.0])[self.kept]

    def _raw(self, column: pl.Series) -> Floats:
        values = column.to_numpy()
        if not len(self.known):
            return np.zeros((len(values), 4))
        given = values > 0 if self.logged else np.isfinite(values)
        values = np.clip(np.where(given, values, np.median(self.known)), self.known[0], self.known[-1])
        rank = np.searchsorted(self.known, values) / len(self.known)
        return np.column_stack([np.log(values) if self.logged else values, rank, np.abs(rank - 0.5), ~given])

    def design(self, column: pl.Series) -> Floats:
        return (self._raw(column) - self.centre)[:, self.kept] / self.spread[self.kept]

    def effect(self, column: pl.Series, weights: Floats) -> Floats:
        return self.design(column) @ weights


class _Category:
    """A category enters by its commonest levels."""

    def __init__(self, sample: pl.Series) -> None:
        counts = sample.drop_nulls().rename("level").value_counts(name="rows").filter(pl.col("rows") > 2)
        self.levels = counts.sort("rows", "level", descending=True)["level"].head(_LEVELS)
        self.penalties = np.ones(len(self.levels))

    def _codes(self, column: pl.Series) -> Ints:
        count = len(self.levels)
        return column.replace_strict(self.levels, range(count), default=count).to_numpy()

    def design(self, column: pl.Series) -> Floats:
        return np.eye(len(self.levels) + 1)[self._codes(column), :-1]

    def effect(self, column: pl.Series, weights: Floats) -> Floats:
        return np.append(weights, 0.0)[self._codes(column)]


def _ridge(design: Floats, penalties: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The coefficients, the first for a constant, and the leave-one-out residuals. Outliers count less."""
    design = np.column_stack([np.ones(len(target)), design])
    penalty = np.diag(np.append(1e-6, penalties * (1 + 10 * design.shape[1] / len(target))))
    residuals = target - np.median(target)
    for _ in range(2):
        weights = 1 / np.maximum(np.abs(residuals) / (1.5 * scatter(residuals) + 1e-3), 1)
        weighted = design * weights[:, None]
        solved = weighted @ np.linalg.inv(weighted.T @ design + penalty)
        coefficients = target @ solved
        leverage = np.minimum(np.einsum("ij,ij->i", solved, design), 0.99)
        residuals = (target - design @ coefficients) / (1 - leverage)
    return coefficients, residuals


class Pilot:
    """`facts` has numbers and categories. It learns from the first of the rows in `sample`."""

    def __init__(self, facts: pl.DataFrame, price: Floats, sample: Ints) -> None:
        self.facts, self.logs, self.sample = facts, np.log(price), sample[:ROWS]
        self.target = self.logs[self.sample]
        found = []
        for column in facts:
            cells = column.gather(self.sample)
            block = _Category(cells) if column.dtype == pl.String else _Number(cells)
            if len(block.penalties):
                design = block.design(cells)
                found.append((self._worth(design), column.name, block, design))
        self.blocks: dict[str, _Number | _Category] = {}
        self.designs: dict[str, Floats] = {}
        width = 0
        for _, name, block, design in sorted(found, key=lambda one: (-one[0], one[1])):
            if width + design.shape[1] <= _WIDTH:
                self.blocks[name], self.designs[name] = block, design
                width += design.shape[1]

    def _worth(self, design: Floats) -> float:
        """About how much of the price one column explains alone, less what chance would give."""
        gains = (design.T @ (self.target - self.target.mean())) ** 2 / (design**2).sum(axis=0)
        return round(float(gains.sum() - self.target.var() * len(gains)), 6)

    def _fit(self, names: Collection[str], target: Floats) -> tuple[Floats, Floats]:
        given = np.isfinite(target)
        design = np.hstack([np.empty((given.sum(), 0)), *(self.designs[name][given] for name in names)])
        penalties = np.concatenate([np.empty(0), *(self.blocks[name].penalties for name in names)])
        return _ridge(design, penalties, target[given])

    def residuals(self, names: Collection[str], target: Floats | None = None) -> Floats:
        """What these columns leave of the sample's log prices, or of another target where it is finite."""
        known = [name for name in self.blocks if name in names]
        return self._fit(known, self.target if target is None else target)[1]

    @cached_property
    def _whole(self) -> tuple[Floats, Floats]:
        return self._fit(self.blocks, self.target)

    @property
    def error(self) -> float:
        """The median miss, in logs."""
        return float(np.median(np.abs(self._whole[1])))

    def misses(self, index: Ints) -> Floats:
        """The log of these rows' prices over what their facts suggest."""
        coefficients, held_out = self._whole
        misses, start = self.logs[index] - coefficients[0], 1
        for name, block in self.blocks.items():
            weights = coefficients[start : start + len(block.penalties)]
            misses -= block.effect(self.facts[name].gather(index), weights)
            start += len(weights)
        seen = np.full(len(self.logs), np.nan)
        seen[self.sample] = held_out
        return np.where(np.isnan(seen[index]), misses, seen[index])


def place_and_time(rows: pl.DataFrame) -> list[pl.Series]:
    """The coordinates as cells of a grid, and the date, for a pilot's facts."""
    side = int(np.clip(np.sqrt(min(rows.height, ROWS) / 25), 2, 9))
    bands = [(pl.col(axis).rank("min") - 1) * side // pl.col(axis).count() for axis in ("lat", "lon")]
    cell = (bands[0] * side + bands[1]).cast(pl.String)
    return rows.select(cell.alias(PLACE), pl.col("date").alias(TIME)).get_columns()
