"""What the nearest homes of other groups sold for, over what their own facts are worth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import Features
from homeworth.model.features.training_set import TrainingSet, robust_std
from homeworth.model.members.member import RISES, UNSTEADY, Readout
from homeworth.workers import cores

NEAREST = 40
SIGNALS = (
    "nearby",  # what the neighbours add to the formula's place
    "closest",
    "premium",
    "alike",
    "neighbours_worth",
    "neighbours_scatter",
    "neighbours_distance",
    "worth_nearby",
)
MARKETS_APART = 1e6  # km, so that no neighbour comes from another market


@dataclass(frozen=True)
class Comparables:
    """The training rows that have a place.

    Their premiums are taken over the formula without its place. Its full residuals would not do: a fine
    surface bends toward each row, so the residuals of a row's neighbours give that row's own price away.
    """

    points: Floats
    worth: Floats  # the formula's value without the place: what kind of home it is
    premium: Floats  # the target less the worth
    weights: Floats
    groups: Ints
    reach: float  # how far a neighbour's premium may pull from the formula's

    @classmethod
    def cross_fit(cls, training: TrainingSet, readout: Readout) -> tuple["Comparables", Readout]:
        """Each row's neighbours come from the other folds."""
        formula = readout.formula
        worth, target = formula.value - formula.place, training.target - formula.index
        columns = (market_points(training.inputs), worth, target - worth, training.weights, training.groups)
        placed = ~np.isnan(training.inputs.place[:, 0])
        reach = 2.5 * robust_std(target - worth - formula.place)

        def among(rows: Ints) -> Comparables:
            points, worths, premiums, weights, groups = (column[rows[placed[rows]]] for column in columns)
            return cls(points, worths, premiums, weights, groups, reach)

        signals = np.empty((len(training), len(SIGNALS)), np.float32)
        for others, own in training.splits():
            signals[own] = among(others).signals(
                training.inputs.take(own), worth[own], formula.place[own], training.groups[own]
            )
        return among(np.arange(len(training))), _added(readout, signals)

    def refit(self, training: TrainingSet, readout: Readout) -> tuple["Comparables", Readout]:
        """It has no settings."""
        return self.cross_fit(training, readout)

    def predict(self, readout: Readout) -> Readout:
        """The smooth estimate, moved by what it missed nearby."""
        place = readout.formula.place
        return _added(
            readout, self.signals(readout.inputs, readout.formula.value - place, place, readout.groups)
        )

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points)

    def distance(self, inputs: Features, rank: int) -> Floats:
        """The km to each row's nearest, or second nearest, training row; NaN without a place."""
        away, placed = np.full(len(inputs), np.nan), ~np.isnan(inputs.place[:, 0])
        if len(self.points) and placed.any():
            away[placed] = self._tree.query(market_points(inputs)[placed], [rank])[0][:, 0].clip(max=2e4)
        return away

    def signals(self, inputs: Features, worth: Floats, place: Floats, groups: Ints) -> Floats:
        """A column of averages over each row's neighbours for each of SIGNALS."""
        features = np.full((len(inputs), len(SIGNALS)), np.nan, np.float32)
        placed = np.flatnonzero(~np.isnan(inputs.place[:, 0]))
        if len(self.points) < NEAREST:
            return features
        points = market_points(inputs)
        for rows in np.array_split(placed, len(placed) // 2000 + 1):
            apart, near = self._tree.query(points[rows], NEAREST, workers=cores() if len(rows) > 500 else 1)
            strangers = (self.groups[near] != groups[rows, None]) & (apart < MARKETS_APART / 2)
            votes, farthest = self.weights[near] * strangers, np.minimum(apart[:, -1:], 1e3) + 1e-3
            close = votes * np.exp(-6 * apart / farthest)
            worths, premiums = self.worth[near], self.premium[near]
            alike = votes * np.exp(-2 * (apart / farthest + np.abs(worths - worth[rows, None])))
            more = np.clip(premiums - place[rows, None], -self.reach, self.reach)
            worth_nearby = _mean(close, worths, 0.01)
            features[rows] = np.column_stack(
                [
                    _mean(alike + close, more, 4.0),
                    _mean(close, more, 0.3),
                    _mean(votes, premiums, 1.0),
                    _mean(alike, premiums, 0.3) + worth[rows],
                    worth_nearby - worth[rows],
                    _mean(votes, np.abs(more), 1e-6),
                    np.log(farthest[:, 0]),
                    worth_nearby,
                ]
            )
        return features


def _mean(votes: Floats, values: Floats, shrink: float) -> Floats:
    return np.einsum("ij,ij->i", votes, values) / (np.einsum("ij->i", votes) + shrink)


def market_points(inputs: Features) -> Floats:
    """Kilometres, with the markets far apart."""
    return inputs.place + np.outer(inputs.market, [MARKETS_APART, 0])


def _added(readout: Readout, signals: Floats) -> Readout:
    named = dict(zip(SIGNALS, signals.T, strict=True))
    responses = {"nearby": UNSTEADY, "alike": RISES, "neighbours_worth": UNSTEADY}
    return readout.add(
        {"comparables": readout.signals["smooth"] + np.nan_to_num(named["nearby"])}, named, responses
    )
