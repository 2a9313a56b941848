from datetime import date

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.errors import HomeworthError
from homeworth.model.explain.index import MOST_POINTS, price_index

pytestmark = pytest.mark.slow


def beside_truth(points, growth):
    frame = pl.DataFrame(points).with_columns(pl.col("date").str.to_date())
    years = (pl.col("date") - pl.col("date").max()).dt.total_days() / 365.25
    return frame.with_columns(truth=100 * (growth * years).exp())


def test_a_long_index_is_quarterly_ends_at_the_last_sale_and_follows_the_truth(register, register_model):
    points = beside_truth(price_index(register_model.state), 0.03)
    assert 45 <= points.height <= MOST_POINTS
    assert points.select("date", "level").row(-1) == (register.sales["sale_date"].max(), 100)
    assert (points["level"] / points["truth"]).log().std() < 0.01
    assert (points["low"] < points["level"]).all()
    assert (points["level"] < points["high"]).all()


def test_a_groups_index_follows_the_same_truth_within_a_wider_band(register_model):
    whole, groups = (beside_truth(price_index(register_model.state, by), 0.03) for by in (None, "kind"))
    assert groups["group"].unique(maintain_order=True).to_list() == ["House", "Flat"]
    assert (groups["level"] / groups["truth"]).log().abs().max() < 0.04
    assert (groups["high"] / groups["low"]).mean() > (whole["high"] / whole["low"]).mean()


def test_a_change_in_what_sells_is_no_change_in_prices(town):
    late, large = pl.col("sale_date") >= date(2022, 7, 1), pl.col("area") > 115
    sales = town.sales.filter((late == large) | (pl.col("id") % 6 == 0)).head(450)
    medians = sales.group_by(late).agg(pl.median("price")).sort("sale_date")["price"]
    assert medians[1] > 1.3 * medians[0]
    points = beside_truth(price_index(homeworth.fit(sales, fast=True).state), 0.06)
    assert np.abs(np.log(points["level"] / points["truth"]).to_numpy()).max() < 0.04


@pytest.mark.parametrize("dated", [False, True])
def test_prices_without_different_dates_have_no_index(town, dated):
    sales = town.sales.head(40).with_columns(sale_date=date(2023, 1, 1))
    with pytest.raises(HomeworthError, match="no index"):
        price_index(homeworth.fit(sales if dated else sales.drop("sale_date")).state)
