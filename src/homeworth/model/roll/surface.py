"""A number that is known at the sales, spread smoothly over the map."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from homeworth.arrays import Floats, Ints
from homeworth.model.features.markets import KM_A_DEGREE
from homeworth.workers import cores

NEIGHBOURS = 40
NEAREST_REACH = 0.05  # km


def points(parcels: pl.DataFrame) -> Floats:
    """Places on the globe, in km from its centre, so that no projection is needed. NaN where unknown."""
    lat, lon = np.radians(parcels.select("lat", "lon").to_numpy().T)
    unit = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.degrees(KM_A_DEGREE) * unit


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
        sums, counts = (np.bincount(self.sold_in[known], each, size) for each in (values[known], None))
        means = (sums / (counts + doubt))[self.districts]
        means[self.placed] = (self.weights * values[self.sales]).sum(axis=1) / (
            self.weights.sum(axis=1) + doubt
        )
        return means


class Surface:
    """The places of some sales."""

    def __init__(self, sales: pl.DataFrame) -> None:
        spots = points(sales)
        self._placed = np.flatnonzero(~np.isnan(spots).any(axis=1))
        self._tree = KDTree(spots[self._placed], 32) if len(self._placed) > 1 else None
        self._names = sales["district"].drop_nulls().unique().sort()
        self._sold_in = self._districts(sales)

    def _districts(self, parcels: pl.DataFrame) -> Ints:
        numbers = parcels["district"].replace_strict(
            self._names, pl.Series(np.arange(len(self._names))), default=-1, return_dtype=pl.Int64
        )
        return numbers.to_numpy()

    def weights(self, parcels: pl.DataFrame) -> Weights:
        """A sale's weight falls to 0 as it leaves the nearest few, so that the mean has no steps."""
        spots, count = points(parcels), min(NEIGHBOURS, len(self._placed))
        placed = np.flatnonzero(~np.isnan(spots).any(axis=1) & (self._tree is not None))
        away, near = np.zeros((0, 1)), np.zeros((0, 1), int)
        if self._tree is not None and len(placed):
            away, near = self._tree.query(spots[placed], count, workers=cores())
        weights = (1 - (away / np.maximum(away[:, -1:], NEAREST_REACH)) ** 2) ** 2
        return Weights(placed, self._placed[near], weights, self._districts(parcels), self._sold_in)
