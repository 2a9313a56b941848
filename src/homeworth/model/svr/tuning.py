"""Choosing the settings by cross-validation on absolute error."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from homeworth.model.svr.fitting import fit_with_folds
from homeworth.model.svr.machine import Svr
from homeworth.model.svr.problem import Problem
from homeworth.model.svr.settings import SvrGrid, SvrSettings
from homeworth.model.svr.smoothers import EXACT_ROWS, choose_smoother
from homeworth.model.svr.solver import solve

_SEARCH_ROWS = 2500
_FAST_SEARCH_ROWS = 1200


@dataclass(frozen=True)
class Tuned:
    """The best settings, with what `cross_fit_svr` gives for them."""

    settings: SvrSettings
    model: Svr
    out_of_fold: NDArray[np.float64]
    errors: dict[SvrSettings, float]  # weighted mean absolute error, on the rows of the search


def tune_svr(
    features: ArrayLike,
    target: ArrayLike,
    folds: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    grid: SvrGrid | None = None,
    fast: bool = False,
    seed: int = 0,
) -> Tuned:
    """Try the grid over the folds, then fit all the rows at the best settings.

    A large table is searched on a sample. C weighs a sum of losses, not a mean, so its best value moves
    little with the number of rows.
    """
    problem = Problem.of(features, target, weights)
    held_out = problem.held_out(folds)
    candidates = (grid or SvrGrid()).settings(problem.spread, float(problem.weights.mean()))
    most = _FAST_SEARCH_ROWS if fast else min(max(_SEARCH_ROWS, len(problem.target) // 10), EXACT_ROWS)
    sample = _sample(held_out & (problem.weights > 0)[None], most, seed)
    errors = dict(_search(problem.take(sample), held_out[:, sample], candidates, seed))
    best = min(errors, key=errors.__getitem__)
    return Tuned(best, *fit_with_folds(problem, held_out, best, seed), errors)


def _sample(members: NDArray[np.bool_], most: int, seed: int) -> NDArray[np.intp]:
    """About `most` rows, with the same share of each fold and none left empty."""
    random = np.random.default_rng(seed)
    share = most / members.sum()
    folds = [random.permutation(np.flatnonzero(fold)) for fold in members]
    return np.sort(np.concatenate([rows[: int(np.ceil(share * len(rows)))] for rows in folds]))


def _search(
    problem: Problem, held_out: NDArray[np.bool_], candidates: list[SvrSettings], seed: int
) -> Iterator[tuple[SvrSettings, float]]:
    """Each gamma has one kernel matrix; each C is one solve for every epsilon and fold, from the last C's."""
    training = ~held_out * problem.weights[None] / problem.spread
    for _, same_kernel in groupby(candidates, key=lambda settings: settings.gamma):
        path = [list(same) for _, same in groupby(same_kernel, key=lambda settings: settings.C)]
        smoother = choose_smoother(problem.features, problem.centre, problem.gain, path[0][0], seed)
        solution = None
        for batch in path:
            costs = np.tile(training * batch[0].C, (len(batch), 1))
            tubes = np.repeat([settings.epsilon / problem.spread for settings in batch], len(held_out))
            solution = solve(
                smoother, problem.target, costs, tubes, tolerance=3e-3, most_steps=100, start=solution
            )
            for settings, fitted in zip(batch, np.split(solution.fitted, len(batch)), strict=True):
                misses = np.abs((fitted * held_out).sum(axis=0) - problem.target)
                yield settings, problem.spread * float(np.average(misses, weights=problem.weights))
