"""The formula's penalties for a small table, which has too few rows to tune them on its folds.

They maximise the evidence (the marginal likelihood).
"""

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.marginal_likelihood import likeliest_variances
from homeworth.model.features.splines import Kind, SparseDesign

MOST_ROWS = 500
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
    Kind.HOST: 0.05,
    Kind.SHEET: 0.01,
    Kind.STREET: 0.02,
    Kind.BLOCK: 0.01,
    Kind.BUILDING: 0.02,
    Kind.ALONG_STREET: 0.01,
    Kind.LOCAL_TREND: 0.002,
    Kind.LOCAL_BEND: 0.001,
    Kind.LINE: 0.01,
}


def penalties_by_fold(
    design: SparseDesign, target: Floats, left_out: list[Mask], rows: Ints
) -> tuple[Floats, float]:
    """A column of penalties for the `rows` without each of `left_out`; and the last one's noise deviation."""
    matrix, kernels, sizes = design.matrix[rows], [], []
    for kind in Kind:
        part = matrix[:, np.flatnonzero(design.kinds == kind)]
        kernel = (part @ part.T).toarray().astype(np.float64)
        sizes.append(1.0 if kind == Kind.FREE else max(kernel.diagonal().mean() - kernel.mean(), 0.1))
        kernels.append(kernel / sizes[-1])
    every = np.stack([*kernels, np.eye(len(rows))])
    used = every.any(axis=(1, 2))
    expected, found = np.array([*(EXPECTED[kind] for kind in Kind), NOISE]), []
    for hidden in left_out:
        seen, variances = np.flatnonzero(~hidden[rows]), expected.copy()
        variances[used] = likeliest_variances(
            every[np.ix_(used, seen, seen)], target[rows][seen].clip(-3, 3), expected[used]
        )
        found.append(variances)
    variances = np.array(found).T
    return variances[-1:] * np.array(sizes)[:, None] / variances[:-1], float(np.sqrt(variances[-1, -1]))
