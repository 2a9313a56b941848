"""Ridge regression on a small dense design, under a squared or a Huber loss."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homeworth.arrays import Floats
from homeworth.numerics.robust import huber_weights


@dataclass(frozen=True)
class Regression:
    """A fit, with what its diagnostics need."""

    coefficients: Floats
    residuals: Floats
    design: Floats
    weights: Floats  # of the last round, Huber's included
    normal: Floats  # the matrix of the normal equations

    @cached_property
    def influence(self) -> Floats:
        """How far each row's target moves each coefficient."""
        return (self.design * self.weights[:, None]) @ np.linalg.inv(self.normal)

    @property
    def left_out(self) -> Floats:
        """Each row's leave-one-out residual."""
        return self.residuals / (1 - np.einsum("ij,ij->i", self.influence, self.design).clip(0, 0.99))


def regress(
    design: Floats,
    target: Floats,
    penalty: Floats | float = 1e-9,
    weights: Floats | None = None,
    *,
    prior: Floats | None = None,
    huber: float | None = None,
    rounds: int = 8,
    nonnegative: bool = False,
) -> Regression:
    """Minimise sum(weights * loss(target - design @ b)) + sum(penalty * (b - prior) ** 2).

    With `huber`, the loss turns from squared to absolute at that many robust standard deviations. It is then
    minimised by `rounds` of reweighted least squares, starting from the prior.
    """
    prior = np.zeros(design.shape[1]) if prior is None else prior
    weights = np.ones(len(target)) if weights is None else weights
    residuals = target - design @ prior
    for _ in range(rounds if huber else 1):
        firm = weights * huber_weights(residuals, huber) if huber else weights
        rooted = design * np.sqrt(firm, dtype=np.float64)[:, None]
        normal = rooted.T @ rooted + np.diag(np.broadcast_to(penalty, len(prior)))
        pull = (firm * target) @ design + penalty * prior
        coefficients = _nonnegative(normal, pull) if nonnegative else np.linalg.solve(normal, pull)
        residuals = target - design @ coefficients
    return Regression(coefficients, residuals, design, firm, normal)


def _nonnegative(normal: Floats, pull: Floats) -> Floats:
    from scipy.optimize import nnls

    root = np.linalg.cholesky(normal)
    return nnls(root.T, np.linalg.solve(root, pull))[0]


def nonnegative_mix(columns: Floats, target: Floats, weights: Floats, prior_rows: float) -> Floats:
    """Robust non-negative coefficients, shrunk as if `prior_rows` more rows had a target of 0."""
    penalty = prior_rows * (np.average(columns**2, axis=0, weights=weights) + 1e-12)
    return regress(columns, target, penalty, weights, huber=0.5, nonnegative=True).coefficients
