"""A number that is known at the sales, spread smoothly over the map."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.numerics.neighbours import Neighbours, on_globe
from homeworth.numerics.robust import level_means, shrunken_mean

NEIGHBOURS = 40
NEAREST_REACH = 0.05  # km


def points(parcels: pl.DataFrame) -> Floats:
    """The parcels' places on the globe; NaN where unknown."""
    return on_globe(*parcels.select("lat", "lon").to_numpy().T)


@dataclass(frozen=True)
class Weights:
    """How much each sale counts for each of some parcels: by distance, or else by sharing a district."""

    placed: Ints  # the parcels that have coordinates
    sales: Ints  # for each of those, the nearest sales
    weights: Floats
    districts: Ints  # each parcel's district, or -1
    sold_in: Ints  # each sale's

    def without_own(self) -> "Weights":
        """For the sales themselves: none counts for its own place."""
        return replace(self, weights=self.weights * (self.sales != self.placed[:, None]))

    def mean(self, values: Floats, doubt: float = 1.0) -> Floats:
        """The weighted mean of the sales' values, drawn toward 0 as if by `doubt` more sales."""
        known, size = self.sold_in >= 0, max(self.sold_in.max(), 0) + 2  # the last stands for no district
        means = level_means(self.sold_in[known], values[known], size, doubt)[self.districts]
        means[self.placed] = shrunken_mean(values[self.sales], self.weights, doubt)
        return means


class Surface:
    """The places of some sales."""

    def __init__(self, sales: pl.DataFrame) -> None:
        self._neighbours = Neighbours(points(sales))
        self._names = sales["district"].drop_nulls().unique().sort()
        self._sold_in = self._districts(sales)

    def _districts(self, parcels: pl.DataFrame) -> Ints:
        numbers = parcels["district"].replace_strict(
            self._names, pl.Series(np.arange(len(self._names))), default=-1, return_dtype=pl.Int64
        )
        return numbers.to_numpy()

    def weights(self, parcels: pl.DataFrame) -> Weights:
        """A sale's weight falls to 0 as it leaves the nearest few, so that the mean has no steps."""
        spots, count = points(parcels), min(NEIGHBOURS, len(self._neighbours))
        placed = np.flatnonzero(~np.isnan(spots[:, 0]) & (count > 1))
        away, near = self._neighbours.nearest(spots[placed], count)
        weights = (1 - (away / np.maximum(away[:, -1:], NEAREST_REACH)) ** 2) ** 2
        return Weights(placed, near, weights, self._districts(parcels), self._sold_in)
