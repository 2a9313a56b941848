"""What is a parking space worth? Seventeen homes, a stalled optimiser, and an honest interval.

    python examples/parking.py [parking.png]

The true price is 10,000 a square metre (20% more in sector 1) and 40,000 a parking space (10% more in
sector 1), times uniform noise of 5% either way.
"""

import sys

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

import homeworth

FORMULA = "price ~ (avg + premium[sector]) * surface + parking * parkings"
TRUTH = 42_000  # the mean of the two sectors
HOMES = [
    (0, 100, 1), (0, 50, 0), (0, 120, 1), (0, 120, 2), (0, 110, 1), (0, 220, 3), (0, 100, 2), (0, 90, 0),
    (1, 40, 1), (1, 50, 0), (1, 80, 0), (1, 120, 2), (1, 110, 0), (1, 30, 0), (1, 140, 1), (1, 100, 1),
    (1, 40, 1),
]  # fmt: skip
COPIES = (1, 2, 4, 8, 16, 32, 64)
BLUE, ORANGE, GREEN = "#1f6fb2", "#d9731a", "#2f8f5b"


def draw(seed, copies=1):
    sector, surface, parkings = np.tile(HOMES, (copies, 1)).T
    worth = 10_000 * surface * (1 + 0.2 * sector) + 40_000 * parkings * (1 + 0.1 * sector)
    price = worth * np.random.default_rng(seed).uniform(0.95, 1.05, len(worth))
    return pl.DataFrame({"sector": sector, "surface": surface, "parkings": parkings, "price": price})


def plain_descent(homes):
    """Gradient descent on the summed absolute error. Returns its path and its last mean error."""
    sector, surface, parkings, price = homes.to_numpy().T
    design = np.column_stack([surface, surface * (sector == 0), surface * (sector == 1), parkings])
    path, rate, last = [np.array([5500.0, 0, 0, 3000])], 2.0, np.inf
    while rate >= 0.005 and len(path) <= 1000:
        errors = design @ path[-1] - price
        rate *= 0.9 if np.abs(errors).mean() > last else 1
        last = np.abs(errors).mean()
        path.append(path[-1] - rate * np.sign(errors) @ design)
    return np.array(path), last


def paths(axes, homes):
    path, loss = plain_descent(homes)
    fit = homeworth.fit_formula(homes, FORMULA)
    rates, spaces = path[:, 0] + path[:, 1], path[:, 3]
    best = fit.identified["avg + premium[0]"].value, fit.coefficients["parking"].value
    axes.plot(
        rates, spaces, ".-", color=ORANGE, label=f"plain descent: {len(path) - 1} steps, error {loss:,.0f}"
    )
    axes.plot(
        [rates[0], best[0]],
        [spaces[0], best[1]],
        "o-",
        color=BLUE,
        label=f"homeworth: {fit.steps} exact step, error {fit.loss:,.0f}",
    )
    axes.set(title="Plain descent stalls", xlabel="a square metre in sector 0", ylabel="a parking space")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.locator_params(axis="x", nbins=4)
    axes.legend(loc="upper left", frameon=False)
    print(f"A parking space: {spaces[-1]:,.0f} by plain descent, {best[1]:,.0f} at the optimum.")


def stages(axes, homes):
    surface = homeworth.fit_formula(homes, FORMULA, fix={"parking": 0})
    held = {name: value for name, value in surface.solution.items() if name != "parking"}
    parking = homeworth.fit_formula(homes, FORMULA, fix=held)
    whole = homeworth.fit_formula(homes, FORMULA, start=parking.solution)
    fits = {"surface alone": surface, "then parking,\nsurface held": parking, "then all\ntogether": whole}
    bars = axes.bar(list(fits), [fit.solution["parking"] for fit in fits.values()], 0.6, color=BLUE)
    axes.bar_label(
        bars, [f"{fit.solution['parking']:,.0f}\nerror {fit.loss:,.0f}" for fit in fits.values()], padding=3
    )
    axes.set(title="A fit in stages has to end with all terms free", ylabel="a parking space")


def shrinking(axes):
    """Each point is the median of 25 draws."""
    points = []
    for copies in COPIES:
        found = [
            homeworth.fit_formula(draw(seed, copies), FORMULA).coefficients["parking"] for seed in range(25)
        ]
        points.append(np.median([(one.low, one.value, one.high) for one in found], axis=0))
    rows, (low, value, high) = [len(HOMES) * copies for copies in COPIES], np.transpose(points)
    axes.fill_between(rows, low, high, color=BLUE, alpha=0.2, linewidth=0, label="90% interval")
    axes.plot(rows, value, "o-", color=BLUE, label="estimate (medians of 25 draws)")
    axes.set(
        title="Four times the rows halve the interval", xlabel="rows", ylabel="a parking space", xscale="log"
    )
    axes.set_xticks(rows, [f"{count:,}" for count in rows])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(loc="upper right", frameon=False)


def main(output="parking.png"):
    figure = Figure(figsize=(14, 4.4), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    paths(panels[0], draw(2))
    stages(panels[1], draw(2))
    shrinking(panels[2])
    for axes in panels:
        axes.axhline(TRUTH, color=GREEN, linestyle="--", linewidth=1, zorder=0)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].annotate(
        "the truth", (0.02, TRUTH), (0, 3), ("axes fraction", "data"), "offset points", color=GREEN
    )
    panels[0].set_ylim(0, 80_000)
    figure.savefig(output, dpi=110)
    print(f"Wrote {output}.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
