"""Cut one price in twenty by a third, and see how many of those `deals` finds, and how many others it flags.

    python benchmarks/deals.py MARKETS [--market king-county] [--fit-on-cut] [--fast]

MARKETS holds a folder for each market, with train.csv.gz, test.csv.gz and a market.json that names the price.
With --fit-on-cut the model learns from the cut prices, as it would from a table with real bargains in it.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl

import homeworth
from homeworth.tables import number_column, read_table


def with_cuts(path, price):
    """The table, the same with some prices cut, and which those are."""
    table = read_table(path)
    prices = number_column(table, price).to_numpy()
    cut = np.random.default_rng(0).permutation(len(table)) % 20 == 0
    whole, changed = (
        table.cells.with_columns(pl.Series(price, values, nan_to_null=True))
        for values in (prices, np.where(cut, np.round(prices * 2 / 3, 2), prices))
    )
    return whole, changed, cut


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("markets", type=Path)
    parser.add_argument("--market", default="king-county")
    parser.add_argument("--fit-on-cut", action="store_true")
    parser.add_argument("--fast", action="store_true")
    given = parser.parse_args()
    folder = given.markets / given.market
    price = json.loads((folder / "market.json").read_text())["price"]
    tables = {name: with_cuts(folder / f"{name}.csv.gz", price) for name in ("test", "train")}
    training = tables["train"][given.fit_on_cut]
    model = homeworth.fit(training, price=price, fast=given.fast)

    print("| Rows | Cut | `under` | Each cut in turn | Untouched flagged | `check` | Estimates moved |")
    print("|---|---|---|---|---|---|---|")
    for name, (whole, changed, cut) in tables.items():
        found = model.deals(changed).sort("table_row")
        verdict = found["verdict"].fill_null("fair").to_numpy()
        # A sample of a few hundred cuts is noisy. Since a cut moves no estimate, every row can be tried.
        each = model.deals(whole.with_columns(pl.col(price) * 2 / 3)).sort("table_row")
        in_turn = f"{(each['verdict'] == 'under').mean():.1%}"
        print(
            f"| {len(cut):,} {name} | {cut.sum()} | {(verdict[cut] == 'under').mean():.1%} "
            f"| {'' if given.fit_on_cut and name == 'train' else in_turn} "
            f"| {(verdict[~cut] != 'fair').mean():.1%} | {(verdict == 'check').sum()} "
            f"| {found['estimate'].ne_missing(each['estimate']).sum()} |"
        )
    priced, known = homeworth.ratios(model.predict(training), price=price), model.state.sales.about
    print(f"\nCOD of `predict` on the training table: {priced['cod']:.2f}")
    print(f"COD of the fit's own cross-fitted estimates: {homeworth.ratios(known)['cod']:.2f}")
    print(f"COD of the held-out rows: {model.evaluate()['ratios']['cod']:.2f}")


if __name__ == "__main__":
    main()
