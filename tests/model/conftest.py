from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import pytest

import homeworth

TREES = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Willow", "Yew"]
STREETS = [f"{tree} {kind}" for kind in ("Street", "Avenue", "Road") for tree in TREES]
FIRST_DAY, YEARS, GROWTH = date(2012, 1, 1), 12, 0.03


@dataclass(frozen=True)
class Register:
    """Homes with addresses and no coordinates, and their sales.

    `homes` has the facts, whether the home `sold`, and its true log `worth` at the last date. Among the parts
    of that are `of_street`, `of_building`, `of_line`, and the `quirk` that only its own sales show.
    """

    homes: pl.DataFrame
    sales: pl.DataFrame

    def subjects(self, *conditions: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Some homes as an owner would describe them, and the truth about them."""
        truth = self.homes.filter(*conditions)
        return truth.select(self.sales.drop("sale_date", "sale_price").columns), truth


def _homes(random):
    def spread(size, count):
        return random.normal(0, size, count)

    house_street, tower_street = np.repeat(np.arange(36), 22), np.arange(12) * 3
    tower, floor, line = (part.ravel() for part in np.indices((12, 8, 5)))
    houses, flats, street = len(house_street), len(tower), np.append(house_street, tower_street[tower])
    addresses = [f"{2 + 4 * (at % 22)} {STREETS[on]}" for at, on in enumerate(house_street)] + [
        f"101 {STREETS[tower_street[block]]} Apt {level + 1}{'ABCDE'[door]}"
        for block, level, door in zip(tower, floor, line, strict=True)
    ]
    homes = pl.DataFrame(
        {
            "address": addresses,
            "district": np.array(["North", "South", "West"])[street % 36 // 12],
            "kind": ["House"] * houses + ["Flat"] * flats,
            "area": np.round(random.lognormal(np.log([130] * houses + [70] * flats), 0.25)),
            "year_built": np.append(random.integers(1900, 2010, houses), 1950 + 5 * tower),
            "street": street,
            "of_street": spread(0.15, 36)[street],
            "of_building": np.append(np.zeros(houses), spread(0.15, 12)[tower]),
            "of_line": np.append(np.zeros(houses), spread(0.1, 60)[5 * tower + line]),
            "quirk": np.append(spread(0.12, houses), spread(0.03, flats)),
            "sold": random.random(houses + flats) < 0.8,
        }
    )
    parts = pl.sum_horizontal("of_street", "of_building", "of_line", "quirk")
    return homes.with_columns(worth=np.log(9000) + 0.8 * pl.col("area").log() + parts)


@pytest.fixture(scope="session")
def register():
    """Twelve years, in which a home that sold did so up to three times. A quirk fades over the years."""
    random = np.random.default_rng(7)
    homes, sales = _homes(random), []
    sold = homes.filter("sold")
    quirk, back = sold["quirk"].to_numpy(), np.zeros(sold.height)
    size = np.where(sold["kind"] == "House", 0.12, 0.03)
    for turn in range(3):
        gap = random.uniform(0.5 * (turn > 0), 9, sold.height)
        kept, back = np.exp(-gap / 15), back + gap
        quirk = kept * quirk + np.sqrt(1 - kept**2) * random.normal(0, size)
        log = (sold["worth"] - sold["quirk"]).to_numpy() + quirk - GROWTH * back
        days = np.round(365.25 * (YEARS - back)).astype("timedelta64[D]")
        sales.append(
            sold.with_columns(
                sale_date=np.datetime64(FIRST_DAY) + days - 1,
                sale_price=np.round(np.exp(log + random.normal(0, 0.03, sold.height)), -2),
            ).filter(back < YEARS)
        )
    columns = ["address", "district", "kind", "area", "year_built", "sale_date", "sale_price"]
    return Register(homes, pl.concat(sales).select(columns))


@pytest.fixture(scope="session")
def register_model(register):
    return homeworth.fit(register.sales, fast=True)


@pytest.fixture(scope="session")
def logs():
    """The log estimates of a table's rows."""

    def of(model, table, **options):
        return np.log(model.predict(table, **options)["estimate"].to_numpy())

    return of


@pytest.fixture(scope="session")
def widths():
    """The log of each row's high end over its low end."""

    def of(model, table, **options):
        found = model.predict(table, **options)
        return np.log((found["high"] / found["low"]).to_numpy())

    return of
