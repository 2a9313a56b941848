"""Stacking: non-negative weights for the members' estimates."""

import numpy as np

from homeworth.arrays import Floats
from homeworth.numerics.regression import regress
from homeworth.numerics.robust import huber_weights


def blend_weights(members: Floats, target: Floats, weights: Floats) -> Floats:
    """The weights that add up to 1 and give the least robust error. A member that does not help gets none."""
    residuals = members - target[:, None]
    residuals -= np.median(residuals, axis=0)
    weights = weights * huber_weights(residuals.mean(axis=1), 0.5)
    # One more row asks for a sum of 1. Its weight sets only the solution's length, which is then put right.
    design, wanted = np.vstack([residuals, np.ones(members.shape[1])]), np.append(0 * target, 1)
    mix = regress(
        design, wanted, weights=np.append(weights / weights.sum(), 1), nonnegative=True
    ).coefficients
    return mix / mix.sum()
