"""The size of the error to expect for each row, learned from the out-of-fold residuals."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.boosting import Boosters, Task, cross_fit_trees
from homeworth.model.members.member import Readout
from homeworth.model.members.trees import signal_names, tree_inputs
from homeworth.model.uncertainty.conformal import unit

FEWEST_ROWS = 250
MOST_ROWS = 60_000


def _signs(readout: Readout, signals: list[str], blended: Floats, value: Floats) -> Floats:
    """What the trees saw, and how far the members and the effects are from agreeing and from the usual."""
    unusual = np.abs(readout.formula.by_fact).sum(axis=1)
    return np.column_stack([tree_inputs(readout, signals), value, blended.std(axis=1), unusual])


def _curve(value: Floats) -> Floats:
    """Cheap and dear homes differ most surely, so the estimate gets a smooth curve before the trees begin."""
    value = np.clip(value, -2.5, 2.5)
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
class ErrorScale:
    """Scaled so that 80% of misses are within 1.28 spreads, as for a normal distribution."""

    slopes: Floats
    trees: Boosters | None
    scale: float
    signals: list[str]

    def predict(self, readout: Readout, blended: Floats, value: Floats) -> Floats:
        """Each row's spread, in z-scores. `blended` has the members' estimates, and `value` their blend."""
        smooth = self.scale * np.exp(_curve(value) @ self.slopes)
        return (
            smooth * self.trees.predict(_signs(readout, self.signals, blended, value))
            if self.trees
            else smooth
        )


def fit_error_scale(
    readout: Readout, blended: Floats, value: Floats, residuals: Floats, training: TrainingSet
) -> tuple[ErrorScale, Floats]:
    """Return the model, and each row's spread by trees that did not see its miss."""
    typical, signals = unit(residuals), signal_names(readout)
    if len(training) < FEWEST_ROWS or blended.shape[1] == 1:
        return ErrorScale(np.zeros(3), None, typical, signals), np.full(len(training), typical)
    settings = {
        "objective": "gamma",
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(len(training) ** 0.5 / 10, 4, 16)),
        "min_data_in_leaf": 40,
        "feature_fraction": 0.4,
        "extra_trees": True,
    }
    sizes = np.clip(np.abs(residuals) / typical, 0.05, 3.5)
    slopes = _fit_curve(_curve(value), sizes, training.weights)
    smooth = np.exp(_curve(value) @ slopes)
    used = np.zeros(len(training), bool)
    used[training.sample(MOST_ROWS)] = True
    splits = [(others[used[others]], own) for others, own in training.splits()]
    task = Task(sizes / smooth, training.weights, settings, int(np.clip(len(training) ** 0.5, 25, 100)))
    [(trees, spreads, _)] = cross_fit_trees(
        _signs(readout, signals, blended, value), [task], splits, training.seed, "Calibrating the ranges"
    )
    scale = unit(residuals / (smooth * spreads))
    return ErrorScale(slopes, trees, scale, signals), scale * smooth * spreads
