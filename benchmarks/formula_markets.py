"""The suggested formula on each market's test rows: its error, and how many prices its 80% ranges hold.

python benchmarks/formula_markets.py FOLDER MARKET...
"""

import sys
from pathlib import Path

from markets import Market

import homeworth

if __name__ == "__main__":
    for name in sys.argv[2:]:
        market = Market(Path(sys.argv[1], name))
        train, test = (market.folder / f"{part}.csv.gz" for part in ("train", "test"))
        start = homeworth.suggest_formula(train, price=market.price, fast=True)
        model = homeworth.fit_formula(train, terms=start.terms, loss=start.loss, screen=True).model
        tested = model.evaluate(test)
        held_out = {key: round(start[key]["log_mae"], 3) for key in ("formula", "model", "baseline")}
        print(name, start.terms, f"\n  held out: {held_out}, coverage {model.evaluate()['coverage']:.0%}")
        print(
            f"  test rows: {tested['log_mae']:.3f} (baseline {tested['baseline']['log_mae']:.3f}), "
            f"coverage {tested['coverage']:.0%}, not scored {tested['left_out']}",
            flush=True,
        )
