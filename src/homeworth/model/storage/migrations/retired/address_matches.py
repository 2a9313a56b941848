"""The matches of format 2, which also drew candidates from a home's street, block, building and line."""

from functools import cached_property

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.addresses import LEVELS, positions
from homeworth.model.members.matches import Listings, Matches
from homeworth.numerics.neighbours import merged

CANDIDATES = {"street": 20, "block": 12, "building": 24, "line": 8}  # the nearest numbers, or the latest


class AddressMatches(Matches):
    """The same fields and weights, over more candidates."""

    def _candidates(self, rows: Listings) -> Ints:
        found = [super()._candidates(rows)]
        for level, (keys, line, order) in self._lines.items():
            spot, count = _spots(rows, level, keys), CANDIDATES[level]
            first, end = (np.searchsorted(line, np.floor(spot) + side) for side in (0, 1))
            start = np.maximum(np.minimum(np.searchsorted(line, spot) - count // 2, end - count), first)
            window = start[:, None] + np.arange(count)
            found.append(np.where(window < end[:, None], order.take(window, mode="clip"), -1))
        return merged(found)

    @cached_property
    def _lines(self) -> dict[str, tuple[Ints, Floats, Ints]]:
        """For each level that the known rows have: its keys, their sorted spots, and their order."""
        lines = {}
        for level in CANDIDATES:
            column = self.known.address[:, LEVELS.index(level)]
            if len(keys := np.unique(column[column != 0])):
                spots = _spots(self.known, level, keys)
                order = np.flatnonzero(spots >= 0)[np.argsort(spots[spots >= 0], kind="stable")]
                lines[level] = keys, spots[order], order
        return lines


def _spots(rows: Listings, level: str, keys: Ints) -> Floats:
    """The whole part says which street, block or building; the fraction, where along it or when."""
    when = np.nan_to_num(rows.years.astype(np.float64)).clip(-99, 99) / 200 + 0.5
    within = (np.nan_to_num(rows.house_number).clip(0, 9998) + when) / 1e4 if level == "street" else when
    return positions(keys, rows.address[:, LEVELS.index(level)]) + within
