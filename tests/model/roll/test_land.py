import numpy as np
import polars as pl
import pytest

from homeworth.model.roll.land import LandValues
from homeworth.town import at_date, simulate

DAY = "2024-01-01"
AS_OF = float(np.datetime64(DAY).astype(int))


def view(sales):
    return sales.select(
        "district",
        "price",
        kind=pl.lit("house"),
        lat="latitude",
        lon="longitude",
        lot="lot",
        area=pl.col("area").replace(0, None),
        vacant=pl.col("area") == 0,
        date=pl.col("sale_date").cast(pl.Int32).cast(pl.Float64),
    )


def learn(sales):
    return LandValues.learn(view(sales), sales.select("age", "bedrooms", "parking").cast(pl.Float64), AS_OF)


def with_vacant(town, count, factor=1.0):
    """The first sales become sales of their bare lots, at so many times their worth."""
    bare = pl.int_range(pl.len()) < count
    return town.sales.with_columns(
        *(pl.when(bare).then(0).otherwise(name).alias(name) for name in ("area", "bedrooms", "parking")),
        price=pl.when(bare).then(pl.col("price") * factor * town.land / town.worth).otherwise("price"),
    )


def misses(land, town):
    today = at_date(town, DAY)
    return np.log(land.of(view(town.sales), today.worth) / today.land)


def test_the_towns_land_is_found_far_better_than_by_its_true_average_share(new_town):
    found = misses(learn(simulate(5000, seed=3).sales), new_town)
    shares = np.log(new_town.land / new_town.worth)
    assert np.median(np.abs(found)) < 0.08 < 0.2 < np.median(np.abs(shares - np.median(shares)))


@pytest.mark.parametrize("factor", [0.6, 1.0, 1.5])
def test_vacant_sales_set_the_level(town, new_town, factor):
    land = learn(with_vacant(town, 60, factor))
    assert land.summary()["vacant_sales"] == 60
    assert np.median(misses(land, new_town)) == pytest.approx(np.log(factor), abs=0.06)


def test_lots_that_sold_at_the_price_of_houses_move_nothing(town):
    assert learn(with_vacant(town, 30, 20)).vacant is None


@pytest.mark.parametrize("vacant", [0, 40])
def test_land_changes_gently_along_a_street_and_ignores_the_house(town, vacant):
    street = view(town.sales.head(1))[[0] * 400].with_columns(lon=np.linspace(5.35, 5.45, 400))  # 17 m apart
    land = learn(with_vacant(town, vacant))
    found = land.of(street, np.full(400, 1e6))
    assert np.abs(np.diff(np.log(found))).max() < 0.015 < 0.1 < np.ptp(np.log(found))
    assert land.of(street.with_columns(area=300.0), np.full(400, 2e6)) == pytest.approx(found)


def test_a_house_without_a_lot_on_file_gets_a_usual_one_and_a_flat_gets_a_share(town):
    land, home = learn(town.sales), view(town.sales.head(1))
    unknown = home.with_columns(lot=pl.lit(None, pl.Float64))
    usual = land.of(home.with_columns(lot=450.0), np.array([9e5]))
    assert land.of(unknown, np.array([9e5])) == pytest.approx(usual, rel=0.2)
    assert land.of(unknown.with_columns(kind=pl.lit("flat")), np.array([1e5])) == pytest.approx(23e3, rel=0.2)


def test_districts_stand_in_for_coordinates_and_no_dates_are_needed(town, new_town):
    nothing = pl.lit(None, pl.Float64)
    land = learn(town.sales.with_columns(latitude=nothing, longitude=nothing, sale_date=nothing))
    assert np.median(np.abs(np.log(land.of(view(new_town.sales), new_town.worth) / new_town.land))) < 0.2
    assert learn(town.sales.head(29)) is None
