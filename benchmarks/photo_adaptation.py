"""Learn prices from one market's photos alone, adapt with a few of another's, and score that one's test rows.

python benchmarks/photo_adaptation.py MARKETS SOURCE TARGET [--prices 20] [--draws 10]
"""

import argparse
import json
from pathlib import Path

import polars as pl
from markets import Market, score

import homeworth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", type=Path)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--prices", type=int, default=20)
    parser.add_argument("--draws", type=int, default=10)
    given = parser.parse_args()
    source, target = Market(given.markets / given.source), Market(given.markets / given.target)
    model = homeworth.fit(source.ids_and_prices("train"), price=source.price, photos=source.folder / "photos")
    train, test = target.ids_and_prices("train"), target.ids_and_prices("test")
    photos, prices, draws = target.folder / "photos", target.prices(test), []
    for draw in range(given.draws):
        local = train.sample(given.prices, seed=draw)
        adapted = model.adapt(local, price=target.price, photos=photos)
        baseline = target.median_error(local, prices)
        figures = score(adapted.predict(test.drop(target.price), photos=photos), prices)
        draws.append(figures | {"median_log_mae": baseline})
    print(json.dumps(pl.DataFrame(draws).mean().select(pl.all().round(3)).row(0, named=True)))


if __name__ == "__main__":
    main()
