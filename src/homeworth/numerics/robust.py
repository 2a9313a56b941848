"""Estimates of scale, location and correlation that a few wild or scarce rows do not throw off."""

import numpy as np

from homeworth.arrays import Floats, Ints


def robust_std(values: Floats) -> float:
    """The median absolute deviation, scaled to a normal standard deviation. It is never zero."""
    return float(max(1.48 * np.median(np.abs(values - np.median(values))), 0.1 * values.std(), 1e-3))


def winsorised(values: Floats, limit: float, centre: Floats | float = 0.0) -> Floats:
    """The values, clipped at `limit` robust standard deviations from the centre."""
    reach = limit * robust_std(values - centre)
    return np.clip(values, centre - reach, centre + reach)


def huber_weights(residuals: Floats, limit: float) -> Floats:
    """1 up to `limit` robust standard deviations, and falling in proportion beyond."""
    reach = limit * robust_std(residuals)
    return reach / np.maximum(np.abs(residuals), reach)


def shrunken_mean(values: Floats, weights: Floats, prior_weight: Floats | float) -> Floats:
    """The weighted mean along the last axis, as if one more value of 0 had `prior_weight`."""
    return np.einsum("...i,...i->...", weights, values) / (weights.sum(axis=-1) + prior_weight)


def level_means(
    codes: Ints, values: Floats, count: int = 0, prior_weight: float = 1e-9, weights: Floats | None = None
) -> Floats:
    """The same for the rows of each code, from 0 to at least `count` - 1. An unused code gets 0."""
    sums = np.bincount(codes, values if weights is None else weights * values, count)
    return sums / (np.bincount(codes, weights, count) + prior_weight)


def ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties at their mean."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[index]


def rank_correlation(one: Floats, other: Floats) -> float:
    """Spearman's, over the rows that have both; 0 where either is constant."""
    both = np.isfinite(one) & np.isfinite(other)
    one, other = ranks(one[both]), ranks(other[both])
    if len(one) < 3 or not one.std() or not other.std():
        return 0.0
    return float(np.corrcoef(one, other)[0, 1])
