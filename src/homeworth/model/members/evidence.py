"""The formula's penalties for a small table, which has too few rows to tune them on its folds.

They maximise the evidence (the marginal likelihood), and are found anew for each fold without its rows,
so that the folds still measure the error honestly.
"""

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.splines import Design, Kind

MOST_ROWS = 150
DOUBT = 1.3  # the standard deviation of each variance's logarithm, before the rows are seen
NOISE = 0.2

# The share of the z-scores' variance that each kind of column is expected to account for.
EXPECTED = {
    Kind.FREE: 100.0,
    Kind.SLOPE: 0.3,
    Kind.BEND: 0.03,
    Kind.FEW_LEVELS: 0.1,
    Kind.MANY_LEVELS: 0.05,
    Kind.TITLE: 0.05,
    Kind.PROSE: 0.03,
    Kind.WIDE_PLACE: 0.05,
    Kind.MIDDLE_PLACE: 0.02,
    Kind.FINE_PLACE: 0.01,
    Kind.TREND: 0.03,
    Kind.YEAR: 0.004,
    Kind.MONTH: 0.002,
    Kind.SEASON: 0.002,
    Kind.HOST: 0.05,
}


def penalties_by_fold(design: Design, target: Floats, folds: Ints, rows: Ints) -> tuple[Floats, float]:
    """A column of penalties for each fold and one for all `rows`; and the noise's standard deviation."""
    matrix, kernels, sizes = design.matrix[rows], [], []
    for kind in Kind:
        part = matrix[:, np.flatnonzero(design.kinds == kind)]
        kernel = (part @ part.T).toarray().astype(np.float64)
        sizes.append(1.0 if kind == Kind.FREE else max(kernel.diagonal().mean() - kernel.mean(), 0.1))
        kernels.append(kernel / sizes[-1])
    every = np.stack([*kernels, np.eye(len(rows))])
    used = every.any(axis=(1, 2))
    expected, found = np.log([*(EXPECTED[kind] for kind in Kind), NOISE]), []
    for fold in range(int(folds.max()) + 2):
        seen, logs = np.flatnonzero(folds[rows] != fold), expected.copy()
        logs[used] = _likeliest(every[np.ix_(used, seen, seen)], target[rows][seen], expected[used])
        found.append(np.exp(logs))
    variances = np.array(found).T
    return variances[-1:] * np.array(sizes)[:, None] / variances[:-1], float(np.sqrt(variances[-1, -1]))


def _likeliest(kernels: Floats, target: Floats, expected: Floats) -> Floats:
    from scipy.optimize import minimize

    target, flat = np.clip(target, -3, 3), kernels.reshape(len(kernels), -1)

    def surprise(logs: Floats) -> tuple[float, Floats]:
        covariance = (np.exp(logs) @ flat).reshape(kernels.shape[1:])
        inverse = np.linalg.inv(covariance)
        weights, strayed = inverse @ target, (logs - expected) / DOUBT
        value = target @ weights + np.linalg.slogdet(covariance)[1] + strayed @ strayed
        return value, np.exp(logs) * (
            flat @ (inverse - np.outer(weights, weights)).ravel()
        ) + 2 * strayed / DOUBT

    bounds = [(log - 7, log + 4) for log in expected]
    return minimize(surprise, expected, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4}).x
