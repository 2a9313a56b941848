"""Leave each market out in turn, adapt to it with a few of its prices, and score its test rows.

python benchmarks/adaptation.py MARKETS NAME... --results FILE [--chart FILE]

Each finished city is appended to the results, so a run that was stopped goes on from there.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from markets import Market, score

import homeworth
from homeworth.tables import ReadOptions, read_sales

DRAWS = {20: 5, 100: 3, 1000: 1}  # local prices: draws a city
SOURCE_ROWS = 2500  # taken from each of the other markets
TEST_ROWS = 2000
LABELS = {
    "median": "local median",
    "lightgbm": "local LightGBM",
    "local": "homeworth, local fit",
    "adapted": "homeworth, adapted",
}


def lightgbm_alone(market: Market, local: pl.DataFrame, homes: pl.DataFrame) -> np.ndarray:
    """Huber loss on log prices, with the rounds chosen by cross-validation and leaves that suit few rows."""
    import lightgbm

    from homeworth.tables import read_table

    reading = read_sales([local], ReadOptions(price=market.price, keep=["all"]))
    rows = (reading.rows, reading.schema.apply(read_table(homes)))
    both = pl.concat([pl.DataFrame([*each.facts, each.about["lat"], each.about["lon"]]) for each in rows])
    categories = [name for name, kind in reading.schema.facts.items() if kind == "category"]
    both = both.with_columns(pl.col(categories).rank("dense")).select(pl.selectors.numeric())
    known, new = np.split(both.cast(pl.Float64).to_numpy(), [local.height])
    settings = {
        "objective": "huber",
        "alpha": 0.3,
        "learning_rate": 0.08,
        "feature_fraction": 0.5,
        "metric": "l1",
        "verbose": -1,
    }
    settings |= {
        "min_data_in_leaf": int(np.clip(local.height // 10, 3, 20)),
        "min_data_in_bin": 1,
        "num_threads": 1,
    }
    data = lightgbm.Dataset(
        known,
        np.log(market.prices(local)),
        categorical_feature=[both.columns.index(name) for name in categories],
    )
    curve = lightgbm.cv(
        settings, data, 400, nfold=4, stratified=False, callbacks=[lightgbm.early_stopping(30, verbose=False)]
    )
    return np.exp(lightgbm.train(settings, data, len(curve["valid l1-mean"])).predict(new))


def some(rows: pl.DataFrame, count: int, seed: int = 0) -> pl.DataFrame:
    """At most so many rows, drawn at random."""
    return rows.sample(min(count, rows.height), seed=seed)


def pooled(markets: list[Market]) -> homeworth.Model:
    """One quick fit of several markets."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{market.folder.name}.csv") for market in markets]
        for market, file in zip(markets, files, strict=True):
            some(market.rows("train"), SOURCE_ROWS).rename({market.price: "price"}).write_csv(file)
        return homeworth.fit(files, price="price", market="file", fast=True)


def run(market: Market, model: homeworth.Model) -> list[dict]:
    """Every draw of one city."""
    train, test, results = market.rows("train"), some(market.rows("test"), TEST_ROWS), []
    prices, homes = market.prices(test), test.drop(market.price)
    for count, draws in DRAWS.items():
        for draw in range(draws):
            local = some(train, count, draw)
            adapted = score(model.adapt(local, price=market.price).predict(homes), prices)
            result = {"market": market.folder.name, "prices": count, "adapted": adapted["log_mae"]}
            result |= {"coverage": adapted["coverage"], "width": adapted["width"]}
            result["local"] = score(homeworth.fit(local, price=market.price).predict(homes), prices)[
                "log_mae"
            ]
            result["median"] = market.median_error(local, prices)
            result["lightgbm"] = np.abs(np.log(lightgbm_alone(market, local, homes) / prices)).mean()
            results.append(result)
    return results


def draw_chart(means: pl.DataFrame, path: Path) -> None:
    """The error against the number of local prices."""
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, label), colour in zip(
        LABELS.items(), ("#999999", "#d55e00", "#56b4e9", "#003f7f"), strict=True
    ):
        axes.plot(means["prices"], means[name], "o-", color=colour, label=label)
    axes.set(xscale="log", xlabel="Local prices", ylabel="Mean log miss, over the cities")
    axes.set_xticks(means["prices"], [f"{count:,}" for count in means["prices"]])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside right upper")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    cities = [Market(arguments.markets / name) for name in arguments.names]
    for city in cities:
        if (
            not arguments.results.exists()
            or city.folder.name not in pl.read_ndjson(arguments.results)["market"]
        ):
            found = run(city, pooled([other for other in cities if other != city]))
            with arguments.results.open("a") as file:
                file.writelines(json.dumps(result) + "\n" for result in found)
    by_city = pl.read_ndjson(arguments.results).group_by("market", "prices").mean()
    ratios = [
        (pl.col("adapted") / pl.col(name)).alias(f"vs_{name}") for name in ("median", "lightgbm", "local")
    ]
    summary = by_city.with_columns(ratios).drop("market").group_by("prices").mean().sort("prices")
    print(summary.select(pl.all().round(3)).write_ndjson())
    if arguments.chart:
        draw_chart(summary, arguments.chart)
