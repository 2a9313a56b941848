"""The table's members, one on top of another, and their blend."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from homeworth import progress
from homeworth.arrays import Floats, Ints
from homeworth.model.ensemble.blend import blend_weights
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.matrices import FeatureMatrices
from homeworth.model.features.training_set import TrainingSet, robust_std
from homeworth.model.members.boosting import Task, Trees, cross_fit_trees, fit_trees
from homeworth.model.members.comparables import Neighbours, fit_neighbours
from homeworth.model.members.gaussian_process import Kernel, Metric, fit_kernel
from homeworth.model.members.hedonic import Hedonic, Tuning, fit_hedonic

Effort = Literal["simple", "fast", "full"]  # a simple stack is the formula alone, and tunes nothing
MEMBERS = ("formula", "Gaussian process", "comparables", "trees on the residual", "trees on the price")


@dataclass(frozen=True)
class Readout:
    """What the stack makes of some rows, in z-scores."""

    effects: Floats  # of each fact, by the formula
    index: Floats
    members: Floats  # a column for each of MEMBERS, without the index
    features: Floats  # what the trees saw
    value: Floats

    @property
    def nearby(self) -> Floats:
        """How far the members before them missed the row's comparables."""
        return self.members[:, 2] - self.members[:, 1] if self.members.shape[1] > 1 else 0 * self.value


@dataclass(frozen=True)
class Hyperparameters:
    """The settings that cross-fitting found, for the final fit on all rows."""

    tuning: Tuning
    views: FeatureMatrices
    metric: Metric | None
    rounds: list[int]
    blend: Floats
    offset: float


@dataclass(frozen=True)
class Stack:
    """The fitted members. Those that the table is too small for are left out."""

    hedonic: Hedonic
    views: FeatureMatrices
    kernel: Kernel | None
    neighbours: Neighbours
    trees: list[Trees]
    blend: Floats
    offset: float  # the blend's median miss

    def read(self, coder: FeatureEncoder, inputs: Features, groups: Ints) -> Readout:
        """Run every member. A row takes no neighbour from its own group (-1 for none)."""
        effects = self.hedonic.effects(coder, inputs)
        smooth = formula = self.hedonic.levels[inputs.market] + effects.sum(axis=1)
        if self.kernel:
            scales = self.hedonic.basis.scales
            smooth = formula + self.kernel.predict(self.views.for_kernel(coder, inputs, scales, effects))
        near = self.neighbours.features(inputs, formula - effects[:, -1], effects[:, -1], groups)
        features = self.views.for_trees(coder, inputs, effects, np.column_stack([near, formula, smooth]))
        members = _members(formula, smooth, near, [trees.predict(features) for trees in self.trees])
        index = self.hedonic.index(inputs)
        return Readout(effects, index, members, features, members @ self.blend + self.offset + index)


def _members(formula: Floats, smooth: Floats, near: Floats, trees: list[Floats]) -> Floats:
    if not trees:
        return formula[:, None]
    return np.column_stack([formula, smooth, smooth + np.nan_to_num(near[:, 0]), smooth + trees[0], trees[1]])


def _settings(rows: int, corner: float, fast: bool) -> list[dict[str, Any]]:
    """LightGBM's settings for the trees on the residual, and for those on the price."""
    large = rows > 150_000
    common = {
        "objective": "huber",
        "alpha": corner,
        "metric": "l1",
        "learning_rate": 0.15 if fast or large else 0.06,
        "num_leaves": int(np.clip((rows**0.5 - 20) / 2.6, 6, 96)),
        "min_data_in_leaf": int(np.clip(rows / 300, 5, 40)),
        "feature_fraction": 0.45,
        "bagging_fraction": 0.5 if large else 0.8,
        "bagging_freq": 1,
        "lambda_l2": 3.0,
    }
    return [common | {"extra_trees": True}, common]


def fit_stack(
    coder: FeatureEncoder, training: TrainingSet, effort: Effort, recipe: Hyperparameters | None = None
) -> tuple[Stack, Readout, Hyperparameters]:
    """Return the stack, the out-of-fold readout and the recipe.

    With a recipe the trees are grown once, on all rows, and the readout is the formula's alone.
    """
    inputs, small, fast = training.inputs, effort == "simple", effort == "fast"
    stage = "Fitting on all rows" if recipe else ""
    progress.report(stage or "Fitting the formula")
    rounds, steps = (4, 50) if fast else (6, 120)
    hedonic, crossed, tuning = fit_hedonic(
        coder, training, recipe.tuning if recipe else None, 0 if small else rounds, steps
    )
    effects, index, scales = crossed.effects, crossed.index, hedonic.basis.scales
    target = training.target - index
    smooth = formula = crossed.level + effects.sum(axis=1)
    some = training.sample(50_000)
    views = recipe.views if recipe else FeatureMatrices.learn(coder, inputs.take(some), scales, effects[some])
    boosted = len(recipe.blend) > 1 if recipe else not small and not coder.blanks(inputs.take(some)).all()

    kernel, metric = None, recipe.metric if recipe else None
    if boosted and not fast and len(views.smooth):
        progress.report(stage or "Fitting the Gaussian process")
        seen = views.for_kernel(coder, inputs, scales, effects)
        kernel, correction, metric = fit_kernel(seen, target - formula, training, metric)
        smooth = formula + correction
    neighbours, near = fit_neighbours(training, target, formula - effects[:, -1], effects[:, -1])
    features = views.for_trees(coder, inputs, effects, np.column_stack([near, formula, smooth]))

    settings = _settings(len(training), robust_std(target - smooth), fast)
    weights, own = training.weights, features.shape[1] - 2
    tasks = [
        Task(target - smooth, weights, settings[0]),
        Task(target, weights, settings[1], width=own),
    ] * boosted
    if recipe:
        tasks = [replace(task, rounds=int(1.2 * n) + 1) for task, n in zip(tasks, recipe.rounds, strict=True)]
        bags = 1 if fast or len(training) > 8000 else 3
        trees = fit_trees(features, tasks, bags, training.seed, stage) if tasks else []
        readout = Readout(effects, index, formula[:, None], features[:, :0], formula + index)
        return Stack(hedonic, views, kernel, neighbours, trees, recipe.blend, recipe.offset), readout, recipe

    grown = (
        cross_fit_trees(features, tasks, list(training.splits()), training.seed, "Growing trees")
        if tasks
        else []
    )
    members = _members(formula, smooth, near, [values for _, values, _ in grown])
    blend = blend_weights(members, target, training.weights)
    offset = float(
        np.quantile(target - members @ blend, 0.5, weights=training.weights, method="inverted_cdf")
    )
    offset *= boosted
    stack = Stack(hedonic, views, kernel, neighbours, [trees for trees, _, _ in grown], blend, offset)
    readout = Readout(effects, index, members, features, members @ blend + offset + index)
    return (
        stack,
        readout,
        Hyperparameters(tuning, views, metric, [rounds for _, _, rounds in grown], blend, offset),
    )
