"""Maps without tiles, so that a page needs no network: points, north up, and a scale."""

import numpy as np
from matplotlib.axes import Axes

from homeworth.arrays import Floats
from homeworth.model.markets import Market
from homeworth.report.canvas import INK, MUTED


def kilometres(lat: Floats, lon: Floats) -> Floats:
    """East and north of the middle point."""
    middle = np.argsort(lat)[len(lat) // 2]
    return Market("", 0, 1, lat[middle], lon[middle], 1, 0).place(lat, lon)


def frame_map(axes: Axes, points: Floats, shape: float, margin: float, font_size: float = 9) -> None:
    """Fit a frame `shape` times as wide as it is tall around the points, with one scale in both directions."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    half = max(np.ptp(points[:, 0]) / shape, np.ptp(points[:, 1]), 0.1) * (0.5 + margin)
    left, bottom = centre[0] - half * shape, centre[1] - half
    axes.set(xlim=(left, left + 2 * half * shape), ylim=(bottom, bottom + 2 * half), xticks=[], yticks=[])
    axes.set_aspect("equal")
    axes.spines[:].set_visible(True)
    power = 10 ** np.floor(np.log10(half / 2))
    length = power * max(step for step in (1, 2, 5) if step * power <= half / 2 * 1.0001)
    start, height = left + 0.08 * half, bottom + 0.08 * half
    axes.plot([start, start + length], [height, height], color=INK, linewidth=1.2)
    scale = f"{length:,g} km" if length >= 1 else f"{1000 * length:g} m"
    axes.text(start + length + 0.04 * half, height, scale, va="center_baseline", color=MUTED, size=font_size)
    axes.text(0.975, 0.97, "↑ N", transform=axes.transAxes, ha="right", va="top", color=MUTED, size=font_size)
