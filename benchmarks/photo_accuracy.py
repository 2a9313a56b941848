"""Errors from photos alone on each market's test rows, beside those of the median price.

python benchmarks/photo_accuracy.py MARKETS NAME... [--encoder NAME] [--views LIST] [--fast] [--tune]
"""

import argparse
import json
from pathlib import Path

from markets import Market, score

import homeworth
from homeworth.api.photo_tuning import tune_photos
from homeworth.photos import PhotoSettings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--encoder")
    parser.add_argument("--views")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    settings = PhotoSettings.choose(given.encoder, fast=given.fast, views=given.views)
    for name in given.names:
        market, photos = Market(given.markets / name), given.markets / name / "photos"
        train, test = market.ids_and_prices("train"), market.ids_and_prices("test")
        prices = market.prices(test)
        model = (tune_photos if given.tune else homeworth.fit)(
            train, price=market.price, photos=photos, encoder=settings, fast=given.fast, seed=given.seed
        )
        figures = score(model.predict(test.drop(market.price), photos=photos), prices)
        baseline = market.median_error(train, prices)
        print(json.dumps({"market": name, **figures, "median_log_mae": round(baseline, 4)}), flush=True)


if __name__ == "__main__":
    main()
