"""Many support vector problems on the same rows, solved together by ADMM (Douglas-Rachford splitting).

A step fits a kernel ridge regression to a working target, then moves that target by the proximal map of the
epsilon-insensitive loss. The ridge fit does not depend on C, on epsilon or on which rows are held out (such a
row has a cost of 0), so one factorisation serves them all, and a step is one matrix product.
"""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.svr.smoothers import Smoother

_RELAXATION = 1.7
_BALANCE = 0.5  # the size of the ridge's residuals, in spreads of the target, at which steps are fewest
_MOST_PULL = 3.0
_REBALANCE_EVERY = 15
_IMBALANCE = 3.0  # a new factorisation pays only where the ridge is off by more than this factor


@dataclass(frozen=True)
class SvrSolution:
    """One row for each problem."""

    fitted: Floats
    duals: Floats
    working: Floats  # the target whose ridge fit is `fitted`
    steps: int
    converged: bool


def solve(
    smoother: Smoother,
    target: Floats,
    costs: Floats,
    tubes: Floats,
    *,
    tolerance: float,
    most_steps: int,
    start: SvrSolution | None = None,
) -> SvrSolution:
    """Minimise |f|^2 / 2 + sum(costs * max(|target - f| - tube, 0)) for each row of `costs` and of `tubes`.

    The target has a spread near 1. `start` is the solution of similar problems.
    """
    target = target.astype(smoother.dtype)[None]
    tubes = np.minimum(tubes, np.ptp(target)).astype(smoother.dtype)[:, None]
    # Past this C the penalty on f is lost in rounding, and a larger one would only slow the steps.
    costs = costs * min(1.0, _MOST_PULL / (smoother.least_ridge * _size(costs)))
    # Most duals end at their bound, unless C is so large that the fit passes through the rows.
    reach = max(2.0, 3 * _size(start.duals)) if start else 2.0
    _rebalance(smoother, _size(np.minimum(costs, reach)))
    working = np.zeros(costs.shape, smoother.dtype)
    if start:
        working += start.fitted + np.clip(smoother.ridge * start.duals, -_BALANCE * 4, _BALANCE * 4)

    for step in range(1, most_steps + 1):
        if step % _REBALANCE_EVERY == 1:
            bounds = np.minimum(costs * smoother.ridge, 1e30).astype(smoother.dtype)
        residuals = smoother.residuals(working - working.mean(axis=1, keepdims=True))
        fitted = working - residuals
        pull = target - fitted + residuals
        pull -= np.clip(pull, -tubes, tubes)
        move = np.clip(pull, -bounds, bounds) - residuals
        converged = float(np.sqrt(np.square(move).mean(axis=1).max())) < tolerance
        if converged or step == most_steps:
            break
        working += _RELAXATION * move
        if step % _REBALANCE_EVERY == 0 and step <= most_steps // 2:
            duals = residuals / smoother.ridge
            if _rebalance(smoother, max(_size(duals), _size(np.minimum(costs, 1.0)) / _IMBALANCE)):
                working = fitted + smoother.ridge * duals
    return SvrSolution(fitted, residuals / smoother.ridge, working, step, converged)


def _size(duals: Floats) -> float:
    return float(np.sqrt(np.square(duals, dtype=np.float64).mean()))


def _rebalance(smoother: Smoother, dual_size: float) -> bool:
    """Set the ridge to suit duals of this size, and say whether it changed."""
    wanted = min(max(_BALANCE / max(dual_size, 1e-30), smoother.least_ridge), 1e30)
    if wanted / _IMBALANCE <= smoother.ridge <= wanted * _IMBALANCE:
        return False
    smoother.factorise(wanted)
    return True
