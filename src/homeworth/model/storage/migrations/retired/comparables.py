"""The nearest-neighbour member of formats 1 and 2."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import MARKETS_APART
from homeworth.model.members.member import Readout
from homeworth.numerics.neighbours import Neighbours
from homeworth.numerics.robust import shrunken_mean

NEAREST = 40
SIGNALS = (
    "nearby", "closest", "premium", "alike", "neighbours_worth", "neighbours_scatter", "neighbours_distance",
    "worth_nearby",
)  # fmt: skip


@dataclass(frozen=True)
class Comparables:
    """The training rows that have coordinates."""

    points: Floats
    worth: Floats  # the formula's value without the place
    premium: Floats  # the target less the worth
    weights: Floats
    groups: Ints
    reach: float  # how far a neighbour's premium may pull from the formula's

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.points if len(self.points) >= NEAREST else self.points[:0])

    def predict(self, readout: Readout) -> Readout:
        """Add averages over each row's neighbours, which are NaN for a row without coordinates."""
        if not self._neighbours:
            signals = dict.fromkeys(SIGNALS, np.full(len(readout.inputs), np.nan, np.float32))
        else:
            signals = dict(zip(SIGNALS, np.array(self._averages(readout), np.float32), strict=True))
        nearby = np.nan_to_num(signals["nearby"])
        return replace(readout, nearby=nearby).add(
            {"comparables": readout.signals["smooth"] + nearby}, signals
        )

    def _averages(self, readout: Readout) -> list[Floats]:
        place = readout.formula.place
        worth = readout.formula.value - place
        apart, near = self._neighbours.nearest(readout.inputs.points, NEAREST, MARKETS_APART / 2)
        votes = self.weights[near] * (self.groups[near] != readout.groups[:, None]) * (near >= 0)
        votes[np.isnan(apart)] = np.nan
        farthest = np.minimum(apart[:, -1:], 1e3) + 1e-3
        worths, premiums = self.worth[near], self.premium[near]
        close = votes * np.exp(-6 * apart / farthest)
        alike = votes * np.exp(-2 * (apart / farthest + np.abs(worths - worth[:, None])))
        more = np.clip(premiums - place[:, None], -self.reach, self.reach)
        worth_nearby = shrunken_mean(worths, close, 0.01)
        return [
            shrunken_mean(more, alike + close, 4.0),
            shrunken_mean(more, close, 0.3),
            shrunken_mean(premiums, votes, 1.0),
            shrunken_mean(premiums, alike, 0.3) + worth,
            worth_nearby - worth,
            shrunken_mean(np.abs(more), votes, 1e-6),
            np.log(farthest[:, 0]),
            worth_nearby,
        ]
