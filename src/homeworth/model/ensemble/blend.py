"""Non-negative weights for the members."""

import numpy as np

from homeworth.arrays import Floats
from homeworth.numerics.robust import robust_std


def blend_weights(members: Floats, target: Floats, weights: Floats) -> Floats:
    """Weights that add up to 1. A member that does not help gets none.

    They are the mean over resamples of the rows, since similar members trade places by chance.
    """
    from scipy.optimize import nnls

    random, mixes = np.random.default_rng(0), []
    some = random.permutation(len(target))[:20_000]
    residuals, weights = members[some] - target[some, None], weights[some]
    residuals = residuals - np.median(residuals, axis=0)
    huber_delta = robust_std(residuals.mean(axis=1)) / 2
    weights = weights * huber_delta / np.maximum(np.abs(residuals.mean(axis=1)), huber_delta)
    for _ in range(20):
        roots = np.sqrt(weights * random.exponential(size=len(weights)) ** 2)
        scaled = residuals * roots[:, None] / (np.linalg.norm(residuals[:, 0] * roots) + 1e-12)
        mix = nnls(np.vstack([scaled, np.ones((1, members.shape[1]))]), np.append(np.zeros(len(roots)), 1))[0]
        mixes.append(mix / mix.sum())
    return np.mean(mixes, axis=0)
