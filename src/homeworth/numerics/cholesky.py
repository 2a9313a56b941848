"""What SciPy's Cholesky routines leave half done."""

import numpy as np

from homeworth.arrays import Floats


def inverse_from(root: Floats) -> Floats:
    """The whole inverse of a matrix, from its Cholesky factor, which has zeros above the diagonal."""
    from scipy.linalg.lapack import dpotri

    half = dpotri(root, lower=True)[0]
    return half + np.tril(half, -1).T
