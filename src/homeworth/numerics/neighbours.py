"""Finding the rows that lie nearest to a point, or that share a key."""

from functools import cached_property
from typing import Any

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.workers import cores

KM_A_DEGREE = 111.2


def on_globe(lat: Floats, lon: Floats) -> Floats:
    """Points in km from the centre of the earth, so that distances need no projection."""
    lat, lon = np.radians(lat), np.radians(lon)
    unit = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.degrees(KM_A_DEGREE) * unit


class Neighbours:
    """A k-d tree of points. Those with a NaN coordinate are passed over, and are not counted."""

    def __init__(self, points: Floats) -> None:
        self._points, self._placed = points, np.flatnonzero(~np.isnan(points).any(axis=1))

    def __len__(self) -> int:
        return len(self._placed)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._points[self._placed])

    def nearest(self, points: Floats, count: int, within: float = np.inf) -> tuple[Floats, Ints]:
        """The distances and the rows of each point's `count` nearest neighbours, the nearest first.

        Where the neighbours run out, the row is -1 and the distance infinite. It is NaN for a point that has
        a NaN coordinate, and for all if the tree is empty.
        """
        apart, near = np.full((len(points), count), np.nan), np.full((len(points), count), -1)
        placed = ~np.isnan(points).any(axis=1)
        if len(self) and placed.any():
            workers = cores() if len(points) > 500 else 1
            apart[placed], found = self._tree.query(
                points[placed], range(1, count + 1), distance_upper_bound=within, workers=workers
            )
            near[placed] = np.where(found < len(self), self._placed.take(found, mode="clip"), -1)
        return apart, near


class KeyIndex:
    """Rows by a whole-number key, of which 0 stands for none."""

    def __init__(self, keys: Ints) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def rows(self, keys: Ints, most: int, *, first_of_more: bool = False) -> Ints:
        """The rows that have each key, filled up with -1.

        A key that more than `most` rows share has none, or with `first_of_more` the first so many.
        """
        first, end = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        count = np.where(end - first <= most, end - first, most if first_of_more else 0) * (keys != 0)
        turns = np.arange(count.max(initial=0))
        return np.where(turns < count[:, None], self._order.take(first[:, None] + turns, mode="clip"), -1)


def equal_rows(flags: Mask) -> list[Ints]:
    """The positions of the rows that have each pattern of flags."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    pattern = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    return np.split(np.argsort(pattern, kind="stable"), np.cumsum(np.bincount(pattern)))[:-1]


def merged(found: list[Ints]) -> Ints:
    """Several searches' rows side by side, each row once, in rising order after the -1s that fill up."""
    rows = np.sort(np.column_stack([np.full(len(found[0]), -1), *found]), axis=1)
    rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
    return np.sort(rows, axis=1)[:, -max((rows >= 0).sum(axis=1).max(initial=0), 1) :]
