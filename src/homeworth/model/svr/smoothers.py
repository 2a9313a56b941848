"""Kernel ridge regression on fixed rows: the costly step of the solver, factorised once for many targets."""

from abc import ABC, abstractmethod

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.svr.machine import blocks, kernel_matrix, standardise
from homeworth.model.svr.settings import SvrSettings

DOUBLE_ROWS = 800  # up to here 64-bit arithmetic costs next to nothing
EXACT_ROWS = 6000
LANDMARKS = 3072
_BASIS_BYTES = 1.5e9  # past this, landmarks are given up to keep memory flat
_LEAST_LANDMARKS = 256


class Smoother(ABC):
    """The kernel is centred, so the intercept of a ridge fit is the mean of its target."""

    def __init__(self, square: Floats) -> None:
        self._square = square
        self._inverse = square[:0]
        self.dtype = square.dtype
        self.ridge = 0.0
        # Below this, rounding would swamp the ridge, and the factorisation could fail.
        size = max(float(np.trace(square)), float(len(square)))
        self.least_ridge = max(4 * float(np.finfo(self.dtype).eps), 1e-9) * size

    def factorise(self, ridge: float) -> None:
        """Prepare for fits with this penalty."""
        from scipy.linalg import inv

        self._inverse = self._square[:0]
        shifted = self._square / ridge
        shifted[np.abs(shifted) < 1e-12] = 0  # their products would be subnormal, and very slow
        shifted[np.diag_indices_from(shifted)] += 1
        self._inverse = inv(shifted.T, overwrite_a=True, check_finite=False, assume_a="pos")
        self.ridge = ridge

    @abstractmethod
    def residuals(self, targets: Floats) -> Floats:
        """What a ridge fit leaves of each row of `targets`, which have a mean of 0."""

    @abstractmethod
    def expansion(self, target: Floats) -> tuple[Floats, Floats, float]:
        """The ridge fit to a target of mean 0, as support rows, their coefficients and an intercept."""


class ExactSmoother(Smoother):
    """Holds the whole kernel matrix."""

    def __init__(self, rows: Floats, settings: SvrSettings) -> None:
        self._rows = rows
        kernel = kernel_matrix(rows, rows, settings)
        self._means = kernel.mean(axis=1, dtype=np.float64)
        half = (self._means - self._means.mean() / 2).astype(kernel.dtype)
        kernel -= half[:, None]
        kernel -= half[None]
        super().__init__(kernel)

    def residuals(self, targets: Floats) -> Floats:
        return targets @ self._inverse

    def expansion(self, target: Floats) -> tuple[Floats, Floats, float]:
        coefficients = self.residuals(target[None])[0].astype(np.float64) / self.ridge
        coefficients -= coefficients.mean()
        return self._rows, coefficients, -float(self._means @ coefficients)


class BasisSmoother(Smoother):
    """Holds a tall matrix whose inner products are the kernel, or are close to it.

    `basis` is the kernel to the rows of `support`, times `mixing`. It is overwritten.
    """

    def __init__(self, basis: Floats, support: Floats, mixing: Floats) -> None:
        self._means = basis.mean(axis=0, dtype=np.float64)
        basis -= self._means.astype(basis.dtype)[None]
        self._basis, self._support, self._mixing = basis, support, mixing
        super().__init__(basis.T @ basis)

    def _slopes(self, targets: Floats) -> Floats:
        return (targets @ self._basis) @ self._inverse / self.ridge

    def residuals(self, targets: Floats) -> Floats:
        return targets - (self._basis @ self._slopes(targets).T).T

    def expansion(self, target: Floats) -> tuple[Floats, Floats, float]:
        slopes = self._slopes(target[None])[0].astype(np.float64)
        return self._support, self._mixing @ slopes, -float(self._means @ slopes)


def choose_smoother(
    features: Floats, centre: Floats, gain: Floats, settings: SvrSettings, seed: int
) -> Smoother:
    """The exact kernel where it fits in memory, and Nystrom's approximation from random rows beyond."""
    count, width = features.shape
    dtype: type = np.float64 if count <= DOUBLE_ROWS else np.float32
    if settings.kernel == "linear" and width < count and width <= LANDMARKS:
        root = settings.gamma**0.5
        axes: Floats = np.eye(width, dtype=dtype)
        return BasisSmoother(standardise(features, centre, gain * root, dtype), axes, axes / root)
    if count <= EXACT_ROWS:
        return ExactSmoother(standardise(features, centre, gain, dtype), settings)

    wanted = min(LANDMARKS, max(_LEAST_LANDMARKS, int(_BASIS_BYTES / 4 / count)))
    chosen = np.sort(np.random.default_rng(seed).choice(count, wanted, replace=False))
    landmarks = standardise(features[chosen], centre, gain, dtype)
    kept, mixing = _whiten(landmarks, settings)
    landmarks = landmarks[kept]
    basis: Floats = np.empty((count, len(kept)), dtype)
    for block in blocks(count):
        rows = standardise(features[block], centre, gain, dtype)
        np.matmul(kernel_matrix(rows, landmarks, settings), mixing, out=basis[block])
    return BasisSmoother(basis, landmarks, mixing)


def _whiten(landmarks: Floats, settings: SvrSettings) -> tuple[Ints, Floats]:
    """The landmarks that the others do not already span, and the inverse root of their kernel matrix."""
    from scipy.linalg import lapack

    precise = landmarks.astype(np.float64)
    kernel = kernel_matrix(precise, precise, settings)
    kernel[np.diag_indices_from(kernel)] += 1e-8  # so that rows that are all alike leave one landmark
    factor, order, rank, _ = lapack.dpstrf(kernel.T, tol=1e-4 * kernel.diagonal().mean(), overwrite_a=True)
    inverse, _ = lapack.dtrtri(factor[:rank, :rank])
    return order[:rank] - 1, np.triu(inverse).astype(landmarks.dtype)
