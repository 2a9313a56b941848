"""How often a formula's 90% intervals hold the truth, and how near its loss is to the optimum.

python benchmarks/formula_coverage.py
"""

import runpy
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from homeworth import fit_formula
from homeworth.formula.losses import LOSSES
from homeworth.town import simulate

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/parking.py"))
CURVED = "price ~ land * lot + building * area * exp(-decay * age)"
CURVED_TRUTH = {"land": 120, "building": 2200, "decay": 0.008}


def holds(estimate, truth):
    return estimate.low is not None and estimate.low <= truth <= estimate.high


def optimum(homes):
    sector, surface, parkings, price = homes.to_numpy().T
    sides = np.column_stack([surface, surface * sector, parkings, np.eye(17), -np.eye(17)])
    bounds = [(None, None)] * 3 + [(0, None)] * 34
    return linprog([0] * 3 + [1 / 17] * 34, A_eq=sides, b_eq=price, bounds=bounds).fun


def main():
    draws = [EXAMPLE["draw"](seed) for seed in range(200)]
    for loss in LOSSES:
        fits = [fit_formula(homes, EXAMPLE["FORMULA"], loss=loss) for homes in draws]
        held = np.mean([holds(fit.coefficients["parking"], EXAMPLE["TRUTH"]) for fit in fits])
        named = sum(len(fit.unidentified) == 3 for fit in fits)
        print(f"17 homes, {loss}: held in {held:.1%}; all three named as unidentified in {named} of 200")
        if loss == "absolute":
            gap = max(abs(fit.loss / optimum(homes) - 1) for fit, homes in zip(fits, draws, strict=True))
            print(f"  furthest from the linear program's optimum: {gap:.1e} of it")
    held = []
    for seed in range(80):
        town = simulate(200, seed).sales
        lot, area, age = town.select("lot", "area", "age").to_numpy().T
        noise = np.exp(np.random.default_rng([seed, 1]).normal(0, 0.1, len(town)))
        fit = fit_formula(
            town.with_columns(price=(120 * lot + 2200 * area * np.exp(-0.008 * age)) * noise), CURVED
        )
        held += [holds(fit.coefficients[name], truth) for name, truth in CURVED_TRUTH.items()]
    print(f"200 rows, a depreciating building, absolute: held in {np.mean(held):.1%} of {len(held)}")


if __name__ == "__main__":
    main()
