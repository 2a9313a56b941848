"""Whether cheap and dear property is valued at one level: bands of value, and the IAAO's VEI.

The vertical equity indicator is that of the exposure draft of May 2026 of the Standard on Ratio Studies.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.study.ratios import market_value, ratio_figures

TOLERANCE = 10.0  # per cent, either way
FEWEST_FOR_VEI = 20
_Z_90 = 1.645


def value_bands(estimate: Floats, price: Floats, edges: Sequence[float] = ()) -> list[dict[str, Any]]:
    """The figures of each band of value: the VEI's groups, or bands that each begin at one of `edges`."""
    value = market_value(estimate, price)
    parts = _parts(np.searchsorted(sorted(edges), value, "right")) if edges else _percentile_groups(value)
    return [
        {"band": number, "from": float(value[rows].min()), "to": float(value[rows].max())}
        | ratio_figures(estimate[rows], price[rows])
        for number, rows in enumerate(parts, 1)
    ]


def vertical_equity(estimate: Floats, price: Floats) -> dict[str, Any]:
    """The VEI: the dearest group's median ratio less the cheapest's, in per cent of the overall median.

    `significance` is the part of that gap which lies between the two medians' 90% intervals. Only where it
    too exceeds the tolerance is the `verdict` regressive or progressive.
    """
    ratio, groups = estimate / price, _percentile_groups(market_value(estimate, price))
    if len(groups) < 2:
        return {"vei": None, "significance": None, "groups": 0, "verdict": "too few sales"}
    median = np.median(ratio)
    cheap, dear = np.sort(ratio[groups[0]]), np.sort(ratio[groups[-1]])
    vei = float(100 * (np.median(dear) - np.median(cheap)) / median)
    lower, higher = (cheap, dear) if vei > 0 else (dear, cheap)
    gap = float(max(100 * (_interval(higher)[0] - _interval(lower)[1]) / median, 0))
    verdict = "acceptable" if gap <= TOLERANCE else "regressive" if vei < 0 else "progressive"
    return {"vei": vei, "significance": gap, "groups": len(groups), "verdict": verdict}


def _percentile_groups(value: Floats) -> list[Ints]:
    """Halves, quarters or tenths, as the number of sales allows. Equal values stay together."""
    size = len(value)
    count = 1 if size < FEWEST_FOR_VEI else 2 if size <= 50 else 4 if size <= 500 else 10
    ends = np.sort(value)[np.arange(1, count) * (size - 1) // count]
    return _parts(np.searchsorted(ends, value))


def _parts(numbers: Ints) -> list[Ints]:
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]


def _interval(ordered: Floats) -> tuple[float, float]:
    """The draft's 90% interval of a median, which counts ranks outward from the middle."""
    size = len(ordered)
    steps = math.ceil(_Z_90 * math.sqrt(size) / 2 + 0.5 * (size % 2 == 0))
    rank = max(size // 2 - steps, 0)
    return ordered[rank], ordered[-1 - rank]
