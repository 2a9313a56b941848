import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.town import simulate

STREETS = ["Mill Lane", "Quay Street", "Orchard Road", "High Street", "Church Road", "Elm Avenue"]


def with_kinds(sales):
    """The town with addresses, and flats among its houses that sell for less."""
    rank = (pl.col("latitude").rank("ordinal") - 1).cast(pl.Int64)
    street = (rank * len(STREETS) // pl.len()).replace_strict(dict(enumerate(STREETS)))
    flat = pl.col("id") % 4 == 0
    return sales.with_columns(
        address=pl.format("{} {}", rank + 1, street),
        property_type=pl.when(flat).then(pl.lit("Flat")).otherwise(pl.lit("Detached house")),
        price=pl.col("price") * pl.when(flat).then(0.85).otherwise(1),
    )


@pytest.fixture(scope="session")
def street_sales():
    """The first thirty homes sell again nine months later."""
    sales = with_kinds(simulate(500, seed=3).sales).sort("sale_date")
    again = sales.head(30).with_columns(pl.col("sale_date").dt.offset_by("9mo"), pl.col("price") * 1.05)
    return pl.concat([sales, again])


@pytest.fixture(scope="session")
def street_model(street_sales):
    return homeworth.fit(street_sales, label="address", fast=True)


@pytest.fixture(scope="session")
def stays():
    """A hot tub adds 15% and a hair dryer nothing. Most saunas belong to three dear hosts."""
    random, size = np.random.default_rng(0), 700
    host = np.concatenate([np.repeat([1, 2, 3], 20), np.arange(4, 14), random.integers(14, 400, size - 70)])
    has = {"Hot tub": random.random(size) < 0.25, "Hair dryer": random.random(size) < 0.5, "Wifi": host > 0}
    has |= {"Sauna": np.arange(size) < 70, "Lake view": random.random(size) < 0.2}
    guests, whole = random.integers(1, 7, size), random.random(size) < 0.7
    log = 0.12 * guests + 0.4 * whole + 0.14 * has["Hot tub"] + 0.34 * (host <= 3) + 0.2 * has["Lake view"]
    return pl.DataFrame(
        {
            "id": np.arange(size) + 5000,
            "host_id": host,
            "room_type": np.where(whole, "Entire home/apt", "Private room"),
            "accommodates": guests,
            "minimum_nights": random.choice([1, 2, 3], size),
            "amenities": [
                str([name for name in has if has[name][row]]).replace("'", '"') for row in range(size)
            ],
            "price": np.round(60 * np.exp(log + random.normal(0, 0.12, size))),
        }
    )


@pytest.fixture(scope="session")
def stays_model(stays):
    return homeworth.fit(stays, fast=True)
