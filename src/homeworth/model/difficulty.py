"""How hard a row is to price: the size of the miss to expect, learned from the out-of-fold misses."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.lesson import Lesson
from homeworth.model.ranges import unit
from homeworth.model.stack import Readout
from homeworth.model.trees import Task, Trees, cross_fit_trees

FEWEST_ROWS = 250
MOST_ROWS = 60_000


def _signs(readout: Readout) -> Floats:
    """What the trees saw, and how far the members and the effects are from agreeing and from the usual."""
    value, disagreement = readout.value - readout.index, readout.members.std(axis=1)
    return np.column_stack([readout.features, value, disagreement, np.abs(readout.effects).sum(axis=1)])


def _curve(readout: Readout) -> Floats:
    """Cheap and dear homes differ most surely, so the estimate gets a smooth curve before the trees begin."""
    value = np.clip(readout.value - readout.index, -2.5, 2.5)
    return np.column_stack([np.ones(len(value)), np.minimum(value, 0), np.maximum(value, 0)])


def _fit_curve(columns: Floats, sizes: Floats, weights: Floats) -> Floats:
    """A gamma regression with a log link, its slopes drawn toward 0."""
    slopes, shrink = np.zeros(3), np.diag([1e-6, 10.0, 10.0])
    weighted = columns * weights[:, None]
    for _ in range(10):
        push = weighted.T @ (sizes / np.exp(columns @ slopes) - 1) - shrink @ slopes
        slopes += np.linalg.solve(weighted.T @ columns + shrink, push)
    return slopes


@dataclass(frozen=True)
class Difficulty:
    """Scaled so that 80% of misses are within 1.28 spreads, as for a normal distribution."""

    slopes: Floats
    trees: Trees | None
    scale: float

    def predict(self, readout: Readout) -> Floats:
        """Each row's spread, in z-scores."""
        smooth = self.scale * np.exp(_curve(readout) @ self.slopes)
        return smooth * self.trees.predict(_signs(readout)) if self.trees else smooth


def fit_difficulty(readout: Readout, misses: Floats, lesson: Lesson) -> tuple[Difficulty, Floats]:
    """Return the model, and each row's spread by trees that did not see its miss."""
    typical = unit(misses)
    if len(lesson) < FEWEST_ROWS or readout.members.shape[1] == 1:
        return Difficulty(np.zeros(3), None, typical), np.full(len(lesson), typical)
    settings = {
        "objective": "gamma",
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(len(lesson) ** 0.5 / 10, 4, 16)),
        "min_data_in_leaf": 40,
        "feature_fraction": 0.4,
        "extra_trees": True,
    }
    sizes = np.clip(np.abs(misses) / typical, 0.05, 3.5)
    slopes = _fit_curve(_curve(readout), sizes, lesson.weights)
    smooth = np.exp(_curve(readout) @ slopes)
    used = np.zeros(len(lesson), bool)
    used[lesson.sample(MOST_ROWS)] = True
    splits = [(others[used[others]], own) for others, own in lesson.splits()]
    task = Task(sizes / smooth, lesson.weights, settings, int(np.clip(len(lesson) ** 0.5, 25, 100)))
    [(trees, spreads, _)] = cross_fit_trees(
        _signs(readout), [task], splits, lesson.seed, "Calibrating the ranges"
    )
    scale = unit(misses / (smooth * spreads))
    return Difficulty(slopes, trees, scale), scale * smooth * spreads
