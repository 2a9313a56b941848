"""The two charts of one estimate. Each takes the dict of `Model.explain`, and is drawn for a phone's width."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from homeworth.report.canvas import BLUE, INK, MUTED, ORANGE, RULE, short, svg
from homeworth.report.condensing import condensed
from homeworth.report.maps import frame_map, kilometres
from homeworth.report.words import cash

WIDTH = 4.3  # inches
LINE_HEIGHT = 0.33
CHARACTERS = 56  # that fit on a line


def waterfall_svg(statement: dict[str, Any], most: int = 8) -> str:
    """From the base to the estimate: a line of text and a bar for each of the `most` largest facts."""
    brief = condensed(statement, most)
    lines = [line for line in brief["lines"] if line["amount"]]
    steps = np.cumsum([brief["base"], *(line["amount"] for line in lines)])
    labels = [brief["base_label"], *(line["label"] for line in lines), "Estimate"]
    amounts = [brief["base"], *(line["amount"] for line in lines), brief["estimate"]]
    last = len(labels) - 1
    texts = [
        cash(amount, brief["currency"], brief["estimate"], signed=0 < row < last)
        for row, amount in enumerate(amounts)
    ]

    def draw(figure: Figure) -> None:
        axes = figure.add_axes((0.005, 0, 0.99, 1))
        figure.set_layout_engine("none")
        margin = 0.02 * (np.ptp(steps) or abs(steps[0]))
        axes.set(xlim=(steps.min() - margin, steps.max() + margin), ylim=(last + 0.5, -0.5))
        axes.set_axis_off()
        across = axes.get_yaxis_transform()
        for row, (label, text) in enumerate(zip(labels, texts, strict=True)):
            font: dict[str, Any] = {"fontsize": 10.5, "weight": "bold" if row in (0, last) else "normal"}
            axes.text(0, row + 0.03, short(label, CHARACTERS - len(text) - 2), transform=across, **font)
            axes.text(1, row + 0.03, text, transform=across, ha="right", **font)
            axes.axhline(row + 0.28, color=RULE, linewidth=0.6, zorder=0)
        rows, moves = np.arange(1, last) + 0.28, np.diff(steps)
        colours = [BLUE if move > 0 else ORANGE for move in moves]
        axes.barh(rows, moves, 0.2, steps[:-1], color=colours, edgecolor=colours, linewidth=0.6)
        axes.plot(steps[[0, -1]], [0.28, last + 0.28], "D", color=INK, markersize=5, clip_on=False)

    spoken = "; ".join(f"{label} {text}" for label, text in zip(labels, texts, strict=True))
    return svg(draw, (WIDTH, LINE_HEIGHT * len(labels)), f"How the estimate adds up. {spoken}.")


def places_svg(statement: dict[str, Any]) -> str:
    """The listing among its comparables, which are numbered from 1. Empty where none has coordinates."""
    placed = {
        number: each
        for number, each in enumerate(statement["comparables"], 1)
        if each["lat"] is not None and each["lon"] is not None
    }
    if not placed:
        return ""
    own = statement["lat"] is not None and statement["lon"] is not None
    spots = [*placed.values(), *[statement] * own]
    points = kilometres(np.array([each["lat"] for each in spots]), np.array([each["lon"] for each in spots]))
    reach = max(np.ptp(points[:, 0]) / 1.5, np.ptp(points[:, 1]), 0.1)
    badges = _apart(points[: len(placed)], list(points[len(placed) :]), 0.15 * reach)

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        frame_map(axes, np.vstack([points, badges]), 1.5, 0.2, 10.5)
        for number, point, badge in zip(placed, points, badges, strict=False):
            axes.plot(*np.array([point, badge]).T, color=MUTED, linewidth=0.8, marker="o", markersize=2.5)
            axes.plot(*badge, "o", color=BLUE, markersize=18, markeredgecolor="white", zorder=3)
            axes.text(
                *badge, str(number), color="white", ha="center", va="center_baseline", size=11, weight="bold"
            )
        if own:
            axes.plot(*points[-1], "*", color=ORANGE, markersize=19, markeredgecolor="white", zorder=2.5)
            axes.plot([], [], "*", color=ORANGE, markersize=12, label="This one")
            axes.legend(loc="lower right", fontsize=10.5, handletextpad=0, borderpad=0)

    far = [
        f"{number} is {each['km']:.1f} km away" for number, each in placed.items() if each["km"] is not None
    ]
    return svg(draw, (WIDTH, WIDTH / 1.5), f"Map of the comparables. {'; '.join(far)}")


def _apart(points: np.ndarray, taken: list[np.ndarray], room: float) -> np.ndarray:
    """For each point, the nearest spot at which its badge hides no other."""
    turns = np.arange(200)[:, None]
    spiral = 0.45 * room * np.sqrt(turns) * np.hstack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    for point in points:
        free = (
            spot for spot in point[None] + spiral if all(np.hypot(*(spot - other)) >= room for other in taken)
        )
        taken.append(next(free, point))
    return np.array(taken[-len(points) :])
