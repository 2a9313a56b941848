"""A robust, non-negative regression."""

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.features.training_set import robust_std


def nonnegative_weights(columns: Floats, target: Floats, weights: Floats, shrink: float = 0.0) -> Floats:
    """The non-negative mix of `columns` with the least absolute error, drawn toward 0 by `shrink` rows."""
    from scipy.optimize import nnls

    mix, count = np.zeros(columns.shape[1]), columns.shape[1]
    prior = np.diag(np.sqrt(shrink * (np.average(columns**2, axis=0, weights=weights) + 1e-12)))
    for _ in range(8):
        residuals = target - columns @ mix
        huber_delta = robust_std(residuals) / 2
        roots = np.sqrt(weights * huber_delta / np.maximum(np.abs(residuals), huber_delta))
        mix = nnls(np.vstack([columns * roots[:, None], prior]), np.append(target * roots, np.zeros(count)))[
            0
        ]
    return mix
