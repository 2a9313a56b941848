"""Charts of a backtest. Each takes plain data and gives inline SVG."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from homeworth.report.canvas import BLUE, INK, MUTED, SKY, svg
from homeworth.report.charts import HALF
from homeworth.report.words import change


def _by_cutoff(figure: Figure, periods: list[dict[str, Any]]) -> Axes:
    axes = figure.add_subplot(xlabel="Known up to", xlim=(-0.6, len(periods) - 0.4))
    shown = range(0, len(periods), -(-len(periods) // 5))
    axes.set_xticks(shown, [periods[at]["cutoff"][:7] for at in shown])
    axes.grid(axis="y")
    return axes


def period_misses_svg(periods: list[dict[str, Any]]) -> str:
    """The median miss of each period, beside the local median's."""
    own, guess = np.array([(one["mdape"], one["baseline"]["mdape"]) for one in periods], float).T

    def draw(figure: Figure) -> None:
        axes, at = _by_cutoff(figure, periods), np.arange(len(periods))
        axes.bar(at - 0.19, own, 0.36, color=BLUE, label="the model")
        axes.bar(at + 0.19, guess, 0.36, color=MUTED, alpha=0.5, label="the local median")
        axes.set(ylabel="Median miss", ylim=(0, 1.25 * np.nanmax([*own, *guess, 0.01])))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.legend(loc="upper left", ncols=2, borderpad=0, handlelength=1.2, columnspacing=1.2)

    return svg(draw, HALF, f"The median miss in each of {len(periods)} periods, beside the local median's.")


def period_bias_svg(periods: list[dict[str, Any]]) -> str:
    """Whether each period's estimates ran high or low."""
    bias = np.array([one["bias"] for one in periods], float)
    reach = 1.2 * np.nanmax([*np.abs(bias), 0.05])

    def draw(figure: Figure) -> None:
        axes = _by_cutoff(figure, periods)
        axes.bar(np.arange(len(periods)), bias, 0.5, color=SKY)
        axes.axhline(0, color=INK, linewidth=0.8)
        axes.set(ylabel="← too low · too high →", ylim=(-reach, reach))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: change(share))

    return svg(draw, HALF, f"The bias of the estimates in each of {len(periods)} periods.")
