"""Seeded fits go on giving the same answers. After a change that is meant to move them, run this file."""

import json
import sys
from pathlib import Path

import polars as pl
import pytest

import homeworth
from homeworth.model.ensemble.stack import MEMBERS
from homeworth.town import simulate

sys.path.append(str(Path(__file__).parents[1]))  # for a run as a script
from towers import towers

MASTER = Path(__file__).with_name("golden_master.json")
# Other processors round differently. Under five of OpenBLAS's kernels, and without NumPy's AVX-512 or AVX2,
# answers mostly moved by under 1e-6, and by 3e-4 where a tree then split elsewhere. The search for the
# matching weights stops after a fixed number of steps, and moved them by up to 2e-3. Cores moved nothing.
TOLERANCES = {"members": 5e-3, "formula": 1e-6}
USUAL_TOLERANCE = 1e-3
HOMES = simulate(6, seed=9).sales


def markets():
    isle = simulate(200, 4).sales.with_columns(
        pl.col("price") / 1e5, pl.col("latitude") + 7, city=pl.lit("isle")
    )
    return pl.concat([simulate(200, 3).sales.with_columns(city=pl.lit("town")), isle])


FITS = {
    "small": lambda: homeworth.fit(simulate(80, 1).sales),
    "default": lambda: homeworth.fit(simulate(600, 2).sales),
    "fast": lambda: homeworth.fit(simulate(1200, 2).sales, fast=True),
    "members": lambda: homeworth.fit(towers(1500, 1)[0]),
    "markets": lambda: homeworth.fit(markets(), market="city", fast=True),
    "adapted": lambda: homeworth.fit(simulate(80, 1).sales).adapt(simulate(70, 5).sales),
    "formula": lambda: homeworth.fit(simulate(80, 1).sales, formula="price ~ rate[district] * area"),
}


def answers(name, model):
    homes = towers(6, 9)[0] if name == "members" else HOMES

    def prices(table):
        return model.predict(table).select("estimate", "low", "high").to_numpy().ravel().tolist()

    return {
        "whole": prices(homes),
        "few_facts": prices(homes.select(pl.col("^(area|district|latitude|longitude)$"))),
        "held_out": [model.evaluate()["log_mae"]],
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", FITS)
def test_a_seeded_fit_gives_the_same_answers(name):
    model = FITS[name]()
    then, now = json.loads(MASTER.read_text())[name], answers(name, model)
    if name == "members":
        predictor = model.state.engine.predictor
        assert [type(member) for member in predictor.stack.members] == list(MEMBERS.values())
        assert predictor.error_scale.trees
    for part, values in then.items():
        assert now[part] == pytest.approx(values, rel=TOLERANCES.get(name, USUAL_TOLERANCE)), part


if __name__ == "__main__":
    found = {name: answers(name, fit()) for name, fit in FITS.items()}
    MASTER.write_text(
        "{\n" + ",\n".join(f'"{name}": {json.dumps(one)}' for name, one in found.items()) + "\n}\n"
    )
