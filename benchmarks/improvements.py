"""`improve` on simulated towns, where a parking space has a known worth and a bedroom has none.

python benchmarks/improvements.py [--sales 1500] [--towns 6] [--homes 30]
"""

import argparse
import json

import numpy as np
import polars as pl

import homeworth
from homeworth.town import simulate


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, default in (("sales", 1500), ("towns", 6), ("homes", 30)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    errors, inside, false, tried = [], [], 0, 0
    for seed in range(100, 100 + given.towns):
        model = homeworth.fit(simulate(given.sales, seed).sales)
        new = simulate(3 * given.homes, seed + 100)
        homes = new.sales.drop("price").with_columns(worth=new.worth).filter(pl.col("parking") < 2)
        for home in homes.head(given.homes).to_dicts():
            plain = 120 * home["lot"] + 2200 * home["area"] * np.exp(-0.008 * home["age"])
            true = 12_000 * home.pop("worth") / (plain + 12_000 * home["parking"])
            changes = {each["fact"]: each for each in model.improve(home)["changes"]}
            if parking := changes.pop("parking", None):
                errors.append(abs(parking["amount"] / true - 1))
                inside.append(parking["low"] <= true <= parking["high"])
            false, tried = false + len(changes), tried + 1
    figures = {"homes": tried, "found": len(errors) / tried, "median_error": np.median(errors)}
    figures |= {"coverage_90": np.mean(inside), "false_changes": false}
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
