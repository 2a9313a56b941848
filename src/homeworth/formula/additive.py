"""The solver of the automatic formula: a large, sparse, additive model under a Huber loss.

Every fold is one column of the coefficient matrix, so that a single pass over the rows moves them all.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCSR
from scipy.sparse import csr_array

from homeworth.arrays import Floats, Ints
from homeworth.devices import on_processor

LANES = 8  # the sparse product is quickest on a whole vector register of columns
TINY = 1e-12
LEAST_PENALTY = 0.15


@dataclass(frozen=True)
class Problem:
    """Minimise sum(weights * huber(target - design @ b)) + sum(penalty * b**2) / 2, for each fold."""

    design: csr_array
    target: Floats
    weights: Floats
    folds: Ints
    kinds: Ints  # for each column, the number of its penalty
    huber_delta: float  # where the loss turns from squared to absolute


class _Solver:
    def __init__(self, problem: Problem) -> None:
        design = problem.design.astype(np.float32)
        self.fits = int(problem.folds.max()) + 2
        lanes = np.arange(-(-self.fits // LANES) * LANES)
        self.left_out = np.equal.outer(problem.folds, lanes)
        self.weights = (problem.weights[:, None] * ~self.left_out).astype(np.float32)
        self.target = problem.target.astype(np.float32)[:, None]
        self.transposed = design.T.tocsr()
        self.curvature = self.transposed.power(2) @ self.weights
        self.design = design
        self.pair = BCSR.from_scipy_sparse(design), BCSR.from_scipy_sparse(self.transposed)
        self.zeros = np.zeros((design.shape[1], len(lanes)), np.float32)

    def descend(
        self, start: Floats, penalty: Floats, huber_delta: float, steps: int, **instead: Floats
    ) -> Floats:
        terms = {"target": self.target, "weights": self.weights, "pull": self.zeros} | instead
        penalty = penalty.astype(np.float32).reshape(len(penalty), -1)
        penalty = np.pad(penalty, ((0, 0), (0, start.shape[1] - penalty.shape[1])), mode="edge")
        arrays = {name: array.astype(np.float32) for name, array in terms.items()}
        return np.asarray(_descend(self.pair, start, penalty, self.curvature, huber_delta, steps, **arrays))


@jax.jit
def _descend(
    pair: tuple[BCSR, BCSR],
    start: jax.Array,
    penalty: jax.Array,
    curvature: jax.Array,
    huber_delta: float,
    steps: int,
    target: jax.Array,
    weights: jax.Array,
    pull: jax.Array,
) -> jax.Array:
    """Conjugate gradients. Each step goes to the bottom of a parabola that lies above the loss."""
    design, transposed = pair

    def loss(residuals: jax.Array) -> jax.Array:
        inner = jnp.minimum(jnp.abs(residuals), huber_delta)
        return jnp.sum(weights * inner * (jnp.abs(residuals) - inner / 2))

    def total(terms: jax.Array) -> jax.Array:
        return jnp.sum(terms, axis=0, keepdims=True)

    def step(_: int, state: tuple[Any, ...]) -> tuple[Any, ...]:
        coefficients, residuals, direction, last_scaled, last_size = state
        gradient = penalty * coefficients - transposed @ jax.grad(loss)(residuals) - pull
        scaled = gradient / (curvature + penalty)
        size = total(gradient * scaled)
        keep = jnp.maximum(size - total(gradient * last_scaled), 0) / (last_size + TINY)
        direction = keep * direction - scaled
        moved = design @ direction
        firmness = weights * huber_delta / jnp.maximum(jnp.abs(residuals), huber_delta)
        bend = total(firmness * moved**2) + total(penalty * direction**2)
        length = -total(gradient * direction) / (bend + TINY)
        return coefficients + length * direction, residuals - length * moved, direction, scaled, size

    nothing = jnp.zeros_like(start)
    state = (start, target - design @ start, nothing, nothing, total(nothing) + 1)
    return jax.lax.fori_loop(0, steps, step, state)[0]


@on_processor()
def solve(problem: Problem, penalties: Floats, steps: int) -> Floats:
    """Coefficients: a column for the fit without each fold, then one for the fit on all rows.

    `penalties` has a row for each kind, with one value or one for each of those fits.
    """
    solver = _Solver(problem)
    found = solver.descend(solver.zeros, penalties[problem.kinds], problem.huber_delta, steps)
    return found[:, : solver.fits].astype(np.float64)


@on_processor()
def tune(problem: Problem, penalties: Floats, seen: Floats, rounds: int) -> Floats:
    """Move each penalty down the gradient of the out-of-fold error.

    `seen` is 0 for the columns that a new row will not have, such as its host's, and 1 for the others.
    The gradient comes from differentiating the optimum implicitly, which costs one more linear solve.
    """
    solver = _Solver(problem)
    coefficients = adjoint = solver.zeros
    logs, stride, last = np.log(penalties), np.full(len(penalties), 0.8), np.zeros(len(penalties))
    for turn in range(rounds):
        penalty, steps = np.exp(logs)[problem.kinds], 25 if turn else 60
        coefficients = solver.descend(coefficients, penalty, problem.huber_delta, steps)
        residuals = solver.target - solver.design @ coefficients
        new_misses = solver.target - solver.design @ (coefficients * seen[:, None].astype(np.float32))
        push = problem.weights[:, None] * solver.left_out * np.tanh(new_misses / problem.huber_delta)
        adjoint = solver.descend(
            adjoint,
            penalty,
            1e9,
            steps,
            target=np.zeros_like(solver.target),
            weights=solver.weights * np.minimum(1, problem.huber_delta / (np.abs(residuals) + TINY)) ** 2,
            pull=(solver.transposed @ push) * seen[:, None],
        )
        slope = np.sign(np.bincount(problem.kinds, (adjoint * coefficients).sum(axis=1), len(logs)))
        stride = np.where(slope * last < 0, stride / 2, stride)
        logs, last = np.maximum(logs - slope * stride, np.log(LEAST_PENALTY)), slope
    return np.exp(logs)
