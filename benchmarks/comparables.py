"""How well the comparables are chosen, and the error of the value that they indicate.

    python benchmarks/comparables.py FOLDER... [--rows 400] [--validate] [--models DIR]

Each folder is a market. `--validate` scores on the end of the training rows, for choosing settings.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import polars as pl
from markets import Market

import homeworth
from homeworth.model.pricing.query import read_rows
from homeworth.options.groups import PricingOptions
from homeworth.tables import ReadOptions, read_sales, read_table


def split(market: Market, validate: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to learn from and to score. Validation takes the latest sales, or else whole hosts."""
    train = market.rows("train")
    if not validate:
        return train, market.rows("test")
    about = read_sales([train], ReadOptions(price=market.price)).rows.about
    order = (
        about["date"]
        if about["date"].count()
        else about.select(pl.coalesce("host", "row").hash()).to_series()
    )
    late = (order >= order.quantile(0.9)).fill_null(False)
    return train.filter(~late), train.filter(late)


def measure(model: homeworth.Model, homes: pl.DataFrame, prices: np.ndarray) -> dict[str, float]:
    """The homes have no prices. A home that gets no comparable is scored at its estimate."""
    state, query = model.state, read_rows(model.state, read_table(homes), PricingOptions())
    traits, facts = state.traits, query.rows.facts
    pairs, seconds, shares = [], [], {}

    def count(name: str, *found: float) -> None:
        shares.setdefault(name, []).extend(found)

    for row, price in enumerate(prices):
        started = time.process_time()
        found = model.explain(homes[row])
        seconds.append(time.process_time() - started)
        pairs.append(np.log([found["estimate"], found["indicated"] or found["estimate"]]) - np.log(price))
        sales = found["comparables"]
        for name, names in (("kind", traits.kinds), ("place", traits.places)):
            if names and (own := facts[names[0]][row]) in state.sales.facts[names[0]]:
                count(
                    f"same_{name}", *(state.sales.facts[names[0]][each["position"]] == own for each in sales)
                )
        if sales and traits.size and (own := facts[traits.size][row]):
            sizes = state.sales.facts[traits.size].gather([each["position"] for each in sales]).fill_null(own)
            count("size_bracketed", sizes.min() <= own <= sizes.max())
        amounts = [each["price"] for each in sales]
        count("price_bracketed", bool(sales) and min(amounts) <= found["estimate"] <= max(amounts))
        count("gross", *(each["gross"] for each in sales))
        count("km", *(each["km"] for each in sales if each["km"] is not None))
        dates = np.array([each["date"] for each in sales if each["date"]], "datetime64[D]")
        count("days", *(np.datetime64(found["as_of"], "D") - dates).astype(float))
    estimate, indicated = np.abs(pairs).mean(axis=0)
    figures = {"estimate": estimate, "indicated": indicated, "ratio": indicated / estimate}
    for name, values in shares.items():
        if values:
            figures[name] = np.median(values) if name in ("gross", "km", "days") else np.mean(values)
    figures["cpu_ms"] = 1000 * np.median(seconds)
    return {name: round(float(value), 4) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=400, help="how many rows to score, drawn at random")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--fast", action="store_true", help="fit with --fast")
    parser.add_argument("--models", type=Path, help="a folder in which fits are kept between runs")
    given = parser.parse_args()
    for folder in given.folders:
        market = Market(folder)
        train, test = split(market, given.validate)
        kept = given.models and given.models / f"{folder.name}{'-validate' * given.validate}.homeworth"
        if kept and kept.exists():
            model = homeworth.load(kept)
        else:
            model = homeworth.fit(train, price=market.price, fast=given.fast)
            if kept:
                model.save(kept)
        test = test.sample(min(given.rows, test.height), seed=0)
        prices = market.prices(test)
        figures = measure(model, test.drop(market.price), prices)
        median = round(market.median_error(train, prices), 4)
        print(
            json.dumps({"market": folder.name, "rows": test.height, "median": median, **figures}), flush=True
        )


if __name__ == "__main__":
    main()
