"""What the nearest homes of other groups sold for, and how far the formula missed them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.inputs import Inputs
from homeworth.model.lesson import Lesson

NEAREST = 40
COLUMNS = 7
MARKETS_APART = 1e6  # km, so that no neighbour comes from another market


@dataclass(frozen=True)
class Neighbours:
    """The training rows that have a place."""

    points: Floats
    worth: Floats  # the formula's value without the place: what kind of home it is
    target: Floats
    misses: Floats
    weights: Floats
    groups: Ints

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points)

    def distance(self, inputs: Inputs, rank: int) -> Floats:
        """The km to each row's nearest, or second nearest, training row; NaN without a place."""
        away, placed = np.full(len(inputs), np.nan), ~np.isnan(inputs.place[:, 0])
        if len(self.points) and placed.any():
            away[placed] = self._tree.query(_points(inputs)[placed], [rank])[0][:, 0].clip(max=2e4)
        return away

    def features(self, inputs: Inputs, worth: Floats, groups: Ints) -> Floats:
        """For each row, averages over its neighbours. Those in its own group (-1 for none) do not count."""
        features = np.full((len(inputs), COLUMNS), np.nan, np.float32)
        placed = np.flatnonzero(~np.isnan(inputs.place[:, 0]))
        if len(self.points) < NEAREST:
            return features
        points = _points(inputs)
        for rows in np.array_split(placed, len(placed) // 20_000 + 1):
            apart, near = self._tree.query(points[rows], NEAREST, workers=-1 if len(rows) > 500 else 1)
            votes = (
                self.weights[near] * (self.groups[near] != groups[rows, None]) * (apart < MARKETS_APART / 2)
            )
            reach = apart[:, -1:] + 1e-3
            close = votes * np.exp(-5 * apart / reach)
            alike = votes * np.exp(-2 * apart / reach - 3 * np.abs(self.worth[near] - worth[rows, None]))
            misses, target = self.misses[near], self.target[near]
            features[rows] = np.column_stack(
                [
                    _mean(close, misses, 1.0),
                    _mean(alike, misses, 1.0),
                    _mean(votes, misses, 5.0),
                    _mean(alike, target - self.worth[near], 0.1) + worth[rows],
                    _mean(close, target, 0.1),
                    _mean(votes, np.abs(misses), 1e-6),
                    np.log(np.minimum(reach[:, 0], 1e3)),
                ]
            )
        return features


def _mean(votes: Floats, values: Floats, shrink: float) -> Floats:
    return (votes * values).sum(axis=1) / (votes.sum(axis=1) + shrink)


def _points(inputs: Inputs) -> Floats:
    return inputs.place + np.outer(inputs.market, [MARKETS_APART, 0])


def fit_neighbours(
    lesson: Lesson, target: Floats, worth: Floats, misses: Floats
) -> tuple[Neighbours, Floats]:
    """Return the member, and each row's features from the other folds."""
    columns = (_points(lesson.inputs), worth, target, misses, lesson.weights, lesson.groups)
    placed = ~np.isnan(lesson.inputs.place[:, 0])

    def among(rows: Ints) -> Neighbours:
        return Neighbours(*(column[rows[placed[rows]]] for column in columns))

    features = np.empty((len(lesson), COLUMNS), np.float32)
    for others, own in lesson.splits():
        features[own] = among(others).features(lesson.inputs.take(own), worth[own], lesson.groups[own])
    return among(np.arange(len(lesson))), features
