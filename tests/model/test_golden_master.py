"""Seeded fits go on giving the same answers. After a change that is meant to move them, run this file."""

import json
from pathlib import Path

import polars as pl
import pytest

import homeworth
from homeworth.town import simulate

MASTER = Path(__file__).with_name("golden_master.json")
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
    "markets": lambda: homeworth.fit(markets(), market="city", fast=True),
    "adapted": lambda: homeworth.fit(simulate(80, 1).sales).adapt(simulate(70, 5).sales),
    "formula": lambda: homeworth.fit(simulate(80, 1).sales, formula="price ~ rate[district] * area"),
}


def answers(model):
    def prices(homes):
        return model.predict(homes).select("estimate", "low", "high").to_numpy().ravel().tolist()

    return {
        "whole": prices(HOMES),
        "few_facts": prices(HOMES.select("area", "district", "latitude", "longitude")),
        "held_out": [model.evaluate()["log_mae"]],
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", FITS)
def test_a_seeded_fit_gives_the_same_answers(name):
    """Another processor rounds differently, and trees then split elsewhere. That stays within 3%."""
    then, now = json.loads(MASTER.read_text())[name], answers(FITS[name]())
    for part, values in then.items():
        assert now[part] == pytest.approx(values, rel=1e-3 if name == "formula" else 0.03), part


if __name__ == "__main__":
    found = {name: answers(fit()) for name, fit in FITS.items()}
    MASTER.write_text(
        "{\n" + ",\n".join(f'"{name}": {json.dumps(one)}' for name, one in found.items()) + "\n}\n"
    )
