"""A model file of a released format opens whole, and gives the prices that it gave then.

Run this file as a script to add the current format's files. It never replaces those of a release.
"""

import json
from pathlib import Path

import polars as pl
import pytest

import homeworth
from homeworth.model.store import FORMAT_VERSION
from homeworth.town import simulate

FOLDER = Path(__file__).parent / "released"


def answers(model, homes):
    found = model.predict(homes).select("estimate", "low", "high").to_numpy().ravel().tolist()
    statement = model.explain(homes, 1)
    found += [line["amount"] for line in statement["lines"]] + [
        each["price"] for each in statement["comparables"]
    ]
    return [*found, model.evaluate()["log_mae"]]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["automatic", "adapted", "stated"])
def test_a_released_model_gives_the_same_answers(version, kind):
    then = json.loads((FOLDER / f"{version}-{kind}.json").read_text())
    model = homeworth.load(FOLDER / f"{version}-{kind}.homeworth")
    assert answers(model, then["homes"]) == pytest.approx(then["answers"], rel=1e-4, abs=0.5)


def titled(rows, seed):
    title = pl.format(
        "A bright home with {} bedrooms and room for {} cars, {} years old", "bedrooms", "parking", "age"
    )
    return simulate(rows, seed).sales.with_columns(pl.col("sale_date").cast(pl.String), title=title)


if __name__ == "__main__":
    sales = titled(160, 0)
    homes = [
        *titled(3, 1).to_dicts(),
        sales.row(0, named=True),
        {"area": 90, "age": 10, "district": "Harbour"},
    ]
    automatic = homeworth.fit(sales)
    models = {
        "automatic": automatic,
        "adapted": automatic.adapt(titled(20, 2), fast=True),
        "stated": homeworth.fit(sales, formula="price ~ rate[district] * area * exp(-wear * age)"),
    }
    for name, fitted in models.items():
        with (FOLDER / f"{FORMAT_VERSION}-{name}.json").open("x") as file:
            json.dump({"homes": homes, "answers": answers(fitted, homes)}, file)
        fitted.save(FOLDER / f"{FORMAT_VERSION}-{name}.homeworth")
