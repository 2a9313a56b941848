import json

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.study import sales_chasing
from homeworth.study.outliers import fences, outliers
from homeworth.study.time_trend import Trend
from homeworth.study.vertical_equity import vertical_equity


def sales(rows=600, seed=0, yearly=0.0, noise=0.12, slope=1.0):
    """Values as of 2022-01-01, and sales of the year before it and the year after."""
    random = np.random.default_rng(seed)
    worth, day = random.lognormal(12.4, 0.45, rows), random.integers(-365, 365, rows)
    price = worth * (1 + yearly) ** (day / 365.25) * random.lognormal(0, noise * 0.7, rows)
    value = np.exp(12.4) * (worth / np.exp(12.4)) ** slope * random.lognormal(0, noise * 0.7, rows)
    return pl.DataFrame(
        {
            "sale_date": np.datetime64("2022-01-01") + day.astype("timedelta64[D]"),
            "ward": random.choice(["north", "south", "east"], rows),
            "estimate": value.round(-2),
            "price": price.round(-2),
        }
    )


def chased(table, rows, level=1.0):
    return table.with_columns(
        estimate=pl.when(rows).then((level * pl.col("price")).round()).otherwise("estimate")
    )


def signs(study):
    return {test["test"] for test in study["sales_chasing"]["tests"] if test["found"]}


def test_the_vei_worked_by_hand():
    price = np.concatenate([np.full(10, 100.0), np.full(10, 1000.0)])
    ratio = np.concatenate([np.arange(120, 130), np.arange(80, 90)]) / 100
    found = vertical_equity(ratio * price, price)
    # The medians are 1.245, 0.845 and 1.045. Of ten ratios, the 90% interval runs from the 2nd to the 9th.
    assert found["vei"] == pytest.approx(100 * (0.845 - 1.245) / 1.045)
    assert found["significance"] == pytest.approx(100 * (1.21 - 0.88) / 1.045)
    assert (found["groups"], found["verdict"]) == (2, "regressive")
    assert vertical_equity(ratio[::-1] * price, price)["verdict"] == "progressive"


@pytest.mark.parametrize(("rows", "groups"), [(19, 0), (20, 2), (50, 2), (51, 4), (500, 4), (501, 10)])
def test_the_number_of_sales_sets_the_veis_groups(rows, groups):
    assert homeworth.ratios(sales(rows))["vertical_equity"]["groups"] == groups


def test_fair_values_are_level_by_value_though_not_by_price_and_unfair_ones_are_not():
    fair = homeworth.ratios(sales(20_000, noise=0.2), bands=[200_000, 300_000])
    assert abs(fair["vei"]) < 2 and fair["deciles"][0]["median_ratio"] > 1.05
    assert [band["median_ratio"] for band in fair["bands"]] == pytest.approx([1, 1, 1], abs=0.01)
    assert fair["bands"][0]["to"] < 200_000 <= fair["bands"][1]["from"]
    assert homeworth.ratios(sales(slope=0.8))["vertical_equity"]["verdict"] == "regressive"


def test_the_quartiles_stand_at_the_standards_ranks_and_trimming_is_capped():
    assert fences(np.arange(1.0, 31), 1.5) == (7.75 - 1.5 * 15.5, 23.25 + 1.5 * 15.5)
    ratio = np.concatenate([np.linspace(0.99, 1.01, 80), np.linspace(2, 3, 20)])
    assert np.flatnonzero(outliers(ratio, 1.5)).tolist() == list(range(90, 100))


def test_trimming_names_its_rows_and_spares_a_group_at_another_level():
    table = sales(noise=0.08).with_row_index()
    table = table.with_columns(
        ward=pl.when(pl.col("index") >= 560).then(pl.lit("west")).otherwise("ward"),
        estimate=pl.col("estimate") * pl.when(pl.col("index") >= 560).then(0.4).otherwise(1),
        price=pl.when(pl.col("index") == 6).then(10).otherwise("price"),
    )
    found = homeworth.ratios(table, trim=3, by="ward")
    assert [sale["row"] for sale in found["trimming"]["sales"]] == [7]
    assert found["rows"] == 599 and found["cod"] < 15


def test_prices_are_adjusted_to_the_valuation_date():
    table = sales(3000, yearly=0.2).filter(pl.col("sale_date").dt.year() == 2021)
    plain, adjusted = homeworth.ratios(table), homeworth.ratios(table, as_of="2022-01-01")
    assert plain["median_ratio"] > 1.08 and adjusted["median_ratio"] == pytest.approx(1, abs=0.02)
    assert adjusted["time_adjustment"]["yearly"] == pytest.approx(0.2, abs=0.04)
    given = homeworth.ratios(table, as_of="2022-01-01", trend=0.2)
    assert given["time_adjustment"]["greatest_factor"] == pytest.approx(1.2, abs=0.001)


def test_the_trend_follows_a_turn_and_ignores_token_prices():
    random = np.random.default_rng(0)
    days = random.uniform(0, 1460, 4000)
    levels = 0.2 - 0.1 * np.abs(days - 730) / 365 + random.normal(0, 0.1, 4000) - 9 * (days % 1 < 0.02)
    assert Trend.learn(days, levels).at(np.array([0, 730, 1460])) == pytest.approx([0, 0.2, 0], abs=0.035)


def test_chased_sales_are_called_out_and_pass_nothing(cli, tmp_path):
    chased(sales(300, noise=0.25), pl.int_range(300) % 5 < 3).write_csv(tmp_path / "roll.csv")
    ran = cli("ratios", tmp_path / "roll.csv", "--html", tmp_path / "study.html")
    assert ran.out.startswith("Sales chasing is suspected") and "inside" not in ran.out
    assert "Sales chasing is suspected" in (tmp_path / "study.html").read_text()
    found = json.loads(cli("ratios", tmp_path / "roll.csv", "--json").out)
    assert 5 < found["cod"] < 15 and found["standing"]["cod"] == "in doubt"
    assert {"concentration", "spike"} <= signs(found)


def test_chasing_of_a_few_at_any_level_or_in_one_group_is_found():
    table = sales(1000, noise=0.15)
    assert signs(homeworth.ratios(chased(table, pl.int_range(1000) % 7 == 0, 0.95))) == {"spike"}
    table = table.with_columns(ward=pl.int_range(1000) // 40)
    assert signs(homeworth.ratios(chased(table, pl.col("ward") == 3, 0.8), by="ward")) >= {"spike in a group"}


def test_values_that_fit_only_the_earlier_sales_or_move_only_for_the_sold_are_found():
    table = sales(noise=0.2)
    halfway = pl.col("estimate") ** 0.4 * pl.col("price") ** 0.6
    early = table.with_columns(
        estimate=pl.when(pl.col("sale_date").dt.year() < 2022).then(halfway).otherwise("estimate")
    )
    assert signs(homeworth.ratios(early, as_of="2022-01-01")) == {"split sample"}
    sold, drift = pl.int_range(600) < 200, np.random.default_rng(1).lognormal(0, 0.05, 600)
    table = table.with_columns(price=pl.when(sold).then("price"), old=pl.col("estimate") / drift)
    assert not signs(homeworth.ratios(table, previous="old"))
    raised = table.with_columns(old=pl.col("old") / pl.when(sold).then(1.08).otherwise(1))
    assert signs(homeworth.ratios(raised, previous="old")) == {"value changes"}


@pytest.mark.parametrize("digits", [0, -3, -4])
def test_honest_ratios_have_no_spike_however_peaked_or_rounded(digits):
    random = np.random.default_rng(3)
    for rows in [60, 300] * 40 + [30_000]:
        price = random.lognormal(12, 0.4, rows)
        estimate = price * np.exp(random.laplace(0, 0.08, rows))
        test = sales_chasing.spike(estimate.round(digits), price.round(digits))
        assert test is None if digits == -4 else not test["found"]


def test_each_group_is_held_to_the_range_of_its_class():
    found = homeworth.ratios(sales(3000, noise=0.23), by="ward", property_class=["newer", "North=vacant"])
    assert (found["standard"]["cod"], found["standing"]["cod"]) == ([5, 10], "above")
    assert [(each["class"], each["standing"]["cod"]) for each in found["groups"]] == [
        ("newer", "above"),
        ("vacant", "inside"),
        ("newer", "above"),
    ]


def test_spellings_of_a_group_are_one_group():
    table = sales().with_columns(
        pl.when(pl.int_range(600) < 50).then(pl.col("ward").str.to_uppercase()).otherwise("ward")
    )
    assert [each["group"] for each in homeworth.ratios(table, by="ward")["groups"]] == [
        "east",
        "north",
        "south",
    ]


def test_where_and_screening_count_what_they_leave_out(town):
    table = town.sales.with_columns(
        estimate=town.worth, price=pl.when(pl.col("id") % 100 == 0).then(10).otherwise("price")
    )
    found = homeworth.ratios(table, where={"district": "Harbour"}, screen=True)
    harbour = table.filter(district="Harbour")
    assert found["rows"] == harbour.filter(pl.col("price") > 10).height < harbour.height
    assert found["left_out"]["not in --where"] == table.height - harbour.height
    assert found["rows"] + sum(found["left_out"].values()) == table.height


def test_the_page_keeps_a_users_text_as_text(tmp_path):
    table = sales().with_columns(ward="<script>" + pl.col("ward"))
    homeworth.ratios(table, by="ward", as_of="2022-01-01", trim=1.5, html=tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text()
    assert "&lt;script&gt;north" in page and "<script>" not in page and "adjusted to 2022-01-01" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trend", "5%"], "--as-of"),
        (["--as-of", "2030-01-01"], "cannot tell the prices of 2030-01-01"),
        (["--as-of", "2022-01-01", "--trend", "6"], "yearly rate"),
        (["--trim", "0.05"], "1.5 for outliers"),
        (["--class", "castle"], "'vacant'"),
        (["--class", "west=vacant", "--by", "ward"], "no sales"),
    ],
)
def test_mistakes_get_a_message(cli, tmp_path, options, message):
    sales(100).write_csv(tmp_path / "roll.csv")
    ran = cli("ratios", tmp_path / "roll.csv", *options)
    assert ran.code == 2 and message in ran.err
