import numpy as np
import polars as pl
import pytest

import homeworth

RATES = {"Northmoor": 2100, "Southfen": 3000, "Eastleigh": 3600, "Westholt": 4500}
NOISE = {"Northmoor": 0.25, "Southfen": 0.06, "Eastleigh": 0.06, "Westholt": 0.06}

pytestmark = pytest.mark.slow


def sales(rows, seed):
    random = np.random.default_rng(seed)
    district = pl.Series(random.choice(list(RATES), rows))
    area, rooms = random.integers(50, 200, rows), random.integers(2, 7, rows)
    luck = random.lognormal(0, district.replace_strict(NOISE).to_numpy())
    price = (area * district.replace_strict(RATES).to_numpy() * luck).round(-2)
    day = np.datetime64("2022-01-01") + random.integers(0, 700, rows)
    return pl.DataFrame(
        {"area": area, "rooms": rooms, "district": district, "sale_date": day, "sale_price": price}
    )


@pytest.fixture(scope="module")
def model():
    return homeworth.fit(sales(600, seed=0))


@pytest.mark.parametrize("left_out", [[], ["rooms"]])
def test_one_noisy_district_gets_wide_ranges_and_the_others_narrow_ones(model, left_out):
    found = model.predict(sales(2000, seed=1).drop(left_out))
    by_district = found.group_by("district").agg(
        width=(pl.col("high") / pl.col("low")).log().median(),
        held=pl.col("sale_price").cast(pl.Float64).is_between("low", "high").mean(),
    )
    for district, width, held in by_district.rows():
        assert width == pytest.approx(2 * 1.2816 * NOISE[district], rel=0.3), district
        assert 0.72 < held < 0.9, district


def test_a_home_of_no_known_district_is_not_given_a_quiet_ones_range(model):
    found = model.predict(sales(2000, seed=1).drop("district"))
    assert (
        0.74
        < found.select(pl.col("sale_price").cast(pl.Float64).is_between("low", "high").mean()).item()
        < 0.9
    )
