"""Whole-process times as ratios from one run: fit and predict against a peer, and one row against imports.

python benchmarks/speed.py MARKETS NAME... --peer "COMMAND"

COMMAND, given a market's name, fits and predicts that market with the peer.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from markets import Market
from processes import homeworth, measure


def run(market: Market, peer: list[str], scratch: Path) -> dict:
    """Time one market."""
    model, out, one = scratch / "model.homeworth", scratch / "out.csv", scratch / "one.csv"
    result = {"market": market.folder.name, "peer": measure(*peer, market.folder.name)[0]}
    for name, options in {"fast": ["--fast"], "default": []}.items():
        seconds, memory = homeworth(
            "fit", market.folder / "train.csv.gz", "--price", market.price, "-o", model, *options
        )
        seconds += homeworth("predict", model, market.folder / "test.csv.gz", "-o", out)[0]
        result |= {
            name: round(seconds, 1),
            f"{name}_gb": memory,
            f"{name}_ratio": round(seconds / result["peer"], 3),
        }
    market.rows("test").head(1).write_csv(one)
    pairs = [
        (homeworth("predict", model, one)[0], measure(sys.executable, "-c", "import lightgbm, polars")[0])
        for _ in range(5)
    ]
    return result | {
        "one_row": median(own for own, _ in pairs),
        "one_row_ratio": round(median(own / bare for own, bare in pairs), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("markets", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--peer", required=True)
    arguments, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            results.append(run(Market(arguments.markets / name), shlex.split(arguments.peer), Path(folder)))
            print(json.dumps(results[-1]), flush=True)
    means = {
        key: round(geometric_mean(each[key] for each in results), 3)
        for key in results[0]
        if key.endswith("ratio")
    }
    print(json.dumps(means | {"help": median(homeworth("--help")[0] for _ in range(5))}))
