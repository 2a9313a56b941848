"""The IAAO's trimming of outlying ratios, by the distance between their quartiles."""

from collections.abc import Sequence

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.study.ratios import ENOUGH, FEWEST

MOST_TRIMMED = 0.1  # of the sales


def fences(ratio: Floats, multiple: float) -> tuple[float, float]:
    """So many times the quartiles' distance beyond them. They stand at ranks (n + 1) / 4 and 3 times that."""
    first, third = np.quantile(ratio, [0.25, 0.75], method="weibull")
    return float(first - multiple * (third - first)), float(third + multiple * (third - first))


def outliers(ratio: Floats, multiple: float, strata: Sequence[Ints] = ()) -> Mask:
    """The ratios to trim, in one pass. A stratum of enough sales has its own fences; the rest share."""
    large = [rows for rows in strata if len(rows) >= ENOUGH]
    rest = np.ones(len(ratio), bool)
    for rows in large:
        rest[rows] = False
    trimmed = np.zeros(len(ratio), bool)
    for rows in (*large, np.flatnonzero(rest)):
        if len(rows) >= FEWEST:
            trimmed[rows] = _beyond(ratio[rows], multiple)
    return trimmed


def _beyond(ratio: Floats, multiple: float) -> Mask:
    """Where too many lie outside the fences, only the farthest go."""
    low, high = fences(ratio, multiple)
    away = np.abs(np.log(ratio / np.median(ratio))) * ((ratio < low) | (ratio > high))
    most = max(int(MOST_TRIMMED * len(ratio)), 1)
    return away > np.sort(away)[-1 - most]
