"""Markets whose parts move differently, or that turn."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.town import simulate

GROWTH = {"Northmoor": 0.15, "Southfen": 0.05, "Eastleigh": 0.0, "Westholt": -0.06}
RATES = {"Northmoor": 2100, "Southfen": 3000, "Eastleigh": 3600, "Westholt": 4500}
FIRST_DAY, FALL = date(2021, 1, 1), date(2023, 10, 1)


def worth(district, day, area=100):
    return area * RATES[district] * np.exp(GROWTH[district] * (day - FIRST_DAY).days / 365)


@pytest.fixture(scope="module")
def diverging():
    random = np.random.default_rng(3)
    districts, areas = random.choice(list(GROWTH), 600), random.integers(50, 200, 600)
    days = (np.datetime64(FIRST_DAY) + random.integers(0, 3 * 365, 600)).tolist()
    prices = np.array(list(map(worth, districts, days, areas))) * random.lognormal(0, 0.06, 600)
    columns = {"area": areas, "district": districts, "sale_date": days, "sale_price": prices.round(-2)}
    return homeworth.fit(pl.DataFrame(columns))


@pytest.mark.slow
@pytest.mark.parametrize("day", [date(2021, 2, 1), date(2022, 7, 1), date(2023, 12, 15)])
def test_each_district_is_priced_by_its_own_trend(diverging, logs, day):
    homes = pl.DataFrame({"district": list(GROWTH)}).with_columns(area=100)
    truth = np.log([worth(district, day) for district in GROWTH])
    assert logs(diverging, homes, as_of=day) == pytest.approx(truth, abs=0.05)


@pytest.mark.slow
def test_a_district_alone_brings_its_trend_too(diverging, logs):
    homes = pl.DataFrame({"district": list(GROWTH)})
    moves = logs(diverging, homes, as_of="2023-11-01") - logs(diverging, homes, as_of="2021-03-01")
    assert moves == pytest.approx(2.67 * np.array(list(GROWTH.values())), abs=0.06)


@pytest.mark.slow
def test_a_fall_of_a_fifth_three_months_before_the_end_is_followed(new_town, logs):
    fallen = (pl.col("price") * pl.when(pl.col("sale_date") >= FALL).then(0.8).otherwise(1)).round()
    model = homeworth.fit(simulate(1200, seed=5).sales.with_columns(fallen), fast=True)
    late = (new_town.sales["sale_date"] >= date(2023, 11, 1)).to_numpy()
    offers = new_town.sales.filter(late).with_columns(fallen)
    assert np.median(logs(model, offers) - np.log(0.8 * new_town.worth[late])) == pytest.approx(0, abs=0.03)
    assert (model.deals(offers)["verdict"] != "fair").mean() < 0.2
    before = (new_town.sales["sale_date"].is_between(date(2023, 6, 1), date(2023, 9, 1))).to_numpy()
    misses = logs(model, new_town.sales.filter(before)) - np.log(new_town.worth[before])
    assert np.median(misses) == pytest.approx(0, abs=0.03)
