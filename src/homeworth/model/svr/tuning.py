"""Choosing the settings by cross-validation on absolute error."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.svr.fitting import fit_with_folds
from homeworth.model.svr.machine import Svr
from homeworth.model.svr.problem import SvrProblem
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
    average: int = 1,
) -> Tuned:
    """Try the grid over the folds, then fit all the rows at the best settings.

    The best few are often level, and chance picks among them. With `average`, the regressor is the mean over
    so many, all with the best one's gamma.

    A large table is searched on a sample. C weighs a sum of losses, not a mean, so its best value moves
    little with the number of rows.
    """
    problem = SvrProblem.of(features, target, weights)
    held_out = problem.held_out(folds)
    misses = _search(problem, held_out, held_out, grid, fast, seed)
    errors = {settings: float(np.trace(table)) for settings, table in misses.items()}
    ranked = sorted(errors, key=errors.__getitem__)
    best = [settings for settings in ranked if settings.gamma == ranked[0].gamma][: max(1, average)]
    return Tuned(best[0], *fit_with_folds(problem, held_out, best, seed), errors)


def nested_svr(
    features: ArrayLike,
    target: ArrayLike,
    folds: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    grid: SvrGrid | None = None,
    fast: bool = False,
    seed: int = 0,
) -> tuple[NDArray[np.float64], list[SvrSettings]]:
    """Each row's estimate from a regressor that was tuned, as well as fitted, without the row's fold.

    Also returns each fold's settings. A fit without folds i and j scores j for the tuning that leaves i out,
    and i for the one that leaves j out, so five folds need ten fits a setting and not twenty.
    """
    problem = SvrProblem.of(features, target, weights)
    held_out = problem.held_out(folds, least=3)
    first, second = np.triu_indices(len(held_out), 1)
    misses = _search(problem, held_out, held_out[first] | held_out[second], grid, fast, seed)
    pairs = np.arange(len(first))
    errors = [
        np.bincount(np.r_[first, second], np.r_[table[pairs, second], table[pairs, first]])
        for table in misses.values()
    ]
    chosen = [list(misses)[best] for best in np.argmin(errors, axis=0)]
    estimates = np.empty(len(problem.target))
    for settings in set(chosen):
        its_folds = held_out[[choice == settings for choice in chosen]]
        rows = its_folds.any(axis=0)
        estimates[rows] = fit_with_folds(problem, its_folds, [settings], seed)[1][rows]
    return estimates, chosen


def _search(
    problem: SvrProblem,
    folds: Mask,
    left_out: Mask,
    grid: SvrGrid | None,
    fast: bool,
    seed: int,
) -> dict[SvrSettings, Floats]:
    """For each setting, a table of what each fold (across) adds to the mean error of each fit (down).

    Each gamma has one kernel matrix. Each C is one solve for every epsilon and fit, begun at the last C's.
    """
    counted = problem.weights > 0
    candidates = (grid or SvrGrid()).settings(problem.spread, float(problem.weights[counted].mean()))
    most = _FAST_SEARCH_ROWS if fast else min(max(_SEARCH_ROWS, int(counted.sum()) // 10), EXACT_ROWS)
    rows = _sample(folds & counted[None], most, seed)
    sample = problem.take(rows)
    training = ~left_out[:, rows] * sample.weights[None] / problem.spread
    scoring = folds[:, rows].T * (problem.spread * sample.weights / sample.weights.sum())[:, None]

    misses = {}
    for _, same_kernel in groupby(candidates, key=lambda settings: settings.gamma):
        path = [list(same) for _, same in groupby(same_kernel, key=lambda settings: settings.C)]
        smoother = choose_smoother(sample.features, sample.centre, sample.gain, path[0][0], seed)
        solution = None
        for batch in path:
            costs = np.tile(training * batch[0].C, (len(batch), 1))
            tubes = np.repeat([settings.epsilon / problem.spread for settings in batch], len(training))
            solution = solve(
                smoother, sample.target, costs, tubes, tolerance=3e-3, most_steps=100, start=solution
            )
            for settings, fitted in zip(batch, np.split(solution.fitted, len(batch)), strict=True):
                misses[settings] = np.abs(fitted - sample.target[None]) @ scoring
    return misses


def _sample(members: Mask, most: int, seed: int) -> Ints:
    """About `most` rows, with the same share of each fold and none left empty."""
    random = np.random.default_rng(seed)
    share = most / members.sum()
    folds = [random.permutation(np.flatnonzero(fold)) for fold in members]
    return np.sort(np.concatenate([rows[: int(np.ceil(share * len(rows)))] for rows in folds]))
