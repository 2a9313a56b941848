"""Fitting at given settings, alone or together with every fold."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from homeworth.arrays import Mask
from homeworth.model.svr.machine import Svr
from homeworth.model.svr.problem import Problem
from homeworth.model.svr.settings import SvrSettings
from homeworth.model.svr.smoothers import DOUBLE_ROWS, choose_smoother
from homeworth.model.svr.solver import solve


def fit_svr(
    features: ArrayLike,
    target: ArrayLike,
    settings: SvrSettings,
    *,
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> Svr:
    """Fit on all the rows. A row's weight multiplies its C, and the seed picks a large table's landmarks."""
    problem = Problem.of(features, target, weights)
    return fit_with_folds(problem, np.zeros((0, len(problem.target)), bool), settings, seed)[0]


def cross_fit_svr(
    features: ArrayLike,
    target: ArrayLike,
    folds: ArrayLike,
    settings: SvrSettings,
    *,
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> tuple[Svr, NDArray[np.float64]]:
    """The regressor of all the rows, and each row's estimate from a fit without its fold's targets."""
    problem = Problem.of(features, target, weights)
    return fit_with_folds(problem, problem.held_out(folds), settings, seed)


def fit_with_folds(
    problem: Problem, held_out: Mask, settings: SvrSettings, seed: int
) -> tuple[Svr, NDArray[np.float64]]:
    """Solve for each fold, and last for all the rows, with one kernel matrix."""
    count = len(problem.target)
    smoother = choose_smoother(problem.features, problem.centre, problem.gain, settings, seed)
    costs = np.vstack([~held_out, np.ones(count)]) * (problem.weights * settings.C / problem.spread)[None]
    tubes = np.full(len(costs), settings.epsilon / problem.spread)
    tolerance, most_steps = (1e-5, 2000) if count <= DOUBLE_ROWS else (3e-4, 200)
    solution = solve(smoother, problem.target, costs, tubes, tolerance=tolerance, most_steps=most_steps)

    level = float(solution.working[-1].mean())
    support, coefficients, offset = smoother.expansion(solution.working[-1] - level)
    if settings.kernel == "linear":
        support, coefficients = (coefficients @ support)[None], np.ones(1)
    model = Svr(
        settings=settings,
        centre=problem.centre,
        gain=problem.gain,
        support=support.astype(np.float32, copy=False),
        coefficients=coefficients.astype(np.float64) * problem.spread,
        intercept=problem.middle + problem.spread * (level + offset),
        steps=solution.steps,
        converged=solution.converged,
    )
    out_of_fold = (solution.fitted[:-1] * held_out).sum(axis=0, dtype=np.float64)
    return model, problem.middle + problem.spread * out_of_fold
