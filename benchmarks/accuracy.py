"""Errors and coverage on each market's test rows, beside the peers' in MARKETS/peers.json.

python benchmarks/accuracy.py MARKETS [NAME...] [--fast] [--photos]
"""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import polars as pl
from markets import Market, score

import homeworth


def by_fifth(answers: pl.DataFrame, prices: np.ndarray) -> list[float]:
    """Coverage in each fifth of the estimates, from the cheapest."""
    fifths = np.array_split(np.argsort(answers["estimate"].to_numpy()), 5)
    return [score(answers[rows], prices[rows])["coverage"] for rows in fifths]


def run(market: Market, peers: dict[str, dict[str, float]], given: argparse.Namespace) -> dict:
    """Fit on the training rows, and price the test rows without their prices."""
    test, pictures = market.rows("test"), market.folder / "photos"
    prices, homes = market.prices(test), test.drop(market.price)
    photos, start = pictures if given.photos and pictures.is_dir() else None, time.perf_counter()
    model = homeworth.fit(market.folder / "train.csv.gz", price=market.price, photos=photos, fast=given.fast)
    answers = model.predict(homes, photos=photos)
    result = {
        "market": market.folder.name,
        **score(answers, prices),
        "seconds": round(time.perf_counter() - start, 1),
    }
    result["vs_peer"] = round(result["log_mae"] / min(peer["log_mae"] for peer in peers.values()), 3)
    result["vs_lightgbm"] = round(result["log_mae"] / peers["lightgbm"]["log_mae"], 3)
    result["by_fifth"] = by_fifth(answers, prices)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--photos", action="store_true")
    arguments = parser.parse_args()
    every_peer, results = json.loads((arguments.markets / "peers.json").read_text()), []
    for name in arguments.names or every_peer:
        results.append(run(Market(arguments.markets / name), every_peer[name], arguments))
        print(json.dumps(results[-1]), flush=True)
    means = {
        key: round(geometric_mean(each[key] for each in results), 3) for key in ("vs_peer", "vs_lightgbm")
    }
    print(json.dumps(means | {"coverage": round(fmean(each["coverage"] for each in results), 3)}))
