"""The picture that `photos show` draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure
from PIL import Image, ImageOps

from homeworth.arrays import Floats
from homeworth.money import money

MAPS = (3, 6)
# Ids, labels and prices are text: a pair of dollar signs must not start a formula.
STYLE = {"text.parse_math": False, "font.size": 10, "axes.titlesize": 11}


def draw_photo_figure(
    path: Path,
    result: dict[str, Any],
    picture: Image.Image,
    maps: Floats,
    alike: Sequence[Image.Image | None],
) -> None:
    """Write the figure. `maps` are channels by rows by columns, and `alike` has each look-alike's photo."""
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(12, 11), layout="constrained")
        top, middle, bottom = figure.subfigures(3, 1, squeeze=False, height_ratios=(4.4, 3.3, 2.6)).flat
        figure.suptitle(_headline(result), fontsize=15, fontweight="bold")
        _draw_regions(top, picture, np.array(result["regions"]))
        _draw_maps(middle, maps, result["encoder"], picture.height / picture.width)
        if alike:
            _draw_look_alikes(bottom, result, alike)
        figure.savefig(path, dpi=100)


def _headline(result: dict[str, Any]) -> str:
    if result["estimate"] is None:
        return "This photo alone gets no estimate"
    estimate, low, high = (
        money(result[name], result["currency"], result["estimate"]) for name in ("estimate", "low", "high")
    )
    return f"From this photo alone: {estimate} (80% range {low} to {high})"


def _draw_regions(panel: SubFigure, picture: Image.Image, effects: Floats) -> None:
    plain, marked = panel.subplots(1, 2)
    plain.imshow(picture)
    plain.set_title("The photo")
    rows, columns = effects.shape
    extent = (0, columns, rows, 0)
    aspect = picture.height / rows / (picture.width / columns)
    limit = max(0.03, float(np.abs(effects).max()))  # small effects stay pale
    marked.imshow(picture.convert("L"), cmap="gray", extent=extent, aspect=aspect, vmin=-80, vmax=255)
    marked.imshow(effects, cmap="RdBu", vmin=-limit, vmax=limit, alpha=0.55, extent=extent, aspect=aspect)
    box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5}
    for (row, column), effect in np.ndenumerate(effects):
        if abs(effect) >= 0.005:
            marked.text(column + 0.5, row + 0.5, f"{effect:+.0%}", ha="center", va="center", bbox=box)
    marked.set_title("Regions that raise (blue) and lower (red) its price")
    for axes in (plain, marked):
        axes.set_axis_off()


def _draw_maps(panel: SubFigure, maps: Floats, encoder: str, shape: float) -> None:
    left, right = panel.subfigures(1, 2, squeeze=False, width_ratios=(2, 1)).flat
    liveliest = np.argsort(-maps.std(axis=(1, 2)), kind="stable")[: MAPS[0] * MAPS[1]]
    left.suptitle(f"The {len(liveliest)} liveliest of {len(maps):,} feature maps ({encoder})", fontsize=11)
    cells = left.subplots(*MAPS).ravel()
    for axes in cells:
        axes.set_axis_off()
    for axes, channel in zip(cells, liveliest, strict=False):
        axes.imshow(maps[channel], cmap="magma", aspect=shape * maps.shape[2] / maps.shape[1])
    histogram = right.subplots()
    histogram.hist(maps.ravel(), bins=60, color="#4a6fa5", log=True)
    histogram.yaxis.set_major_formatter("{x:,.0f}")
    histogram.minorticks_off()
    histogram.set(title="Intensities in all the maps", xlabel="intensity", ylabel="cells")
    histogram.spines[["top", "right"]].set_visible(False)


def _draw_look_alikes(panel: SubFigure, result: dict[str, Any], alike: Sequence[Image.Image | None]) -> None:
    panel.suptitle("Closest look-alikes, with their known prices", fontsize=11)
    cells = panel.subplots(1, len(alike), squeeze=False)[0]
    for axes, row, picture in zip(cells, result["look_alikes"], alike, strict=True):
        axes.imshow(ImageOps.pad(picture, (320, 240), color="white") if picture else np.full((3, 4, 3), 0.93))
        if not picture:
            axes.text(0.5, 0.5, "photo not at hand", ha="center", color="grey", transform=axes.transAxes)
        name = "".join(filter(str.isprintable, row["label"] or row["id"] or f"row {row['row']}"))
        axes.set_title(money(row["price"], result["currency"]), fontweight="bold")
        axes.set(xticks=[], yticks=[], xlabel=f"{name[:24]}\nlikeness {row['likeness']:.2f}", frame_on=False)
