"""Columns that are no facts about an unsold home."""

import numpy as np
import polars as pl
import pytest

from homeworth.tables import ReadOptions, read_sales

PRICE, AREA, DATE, ROW = pl.col("price"), pl.col("area"), pl.col("sale_date"), pl.int_range(pl.len())
NOISE, OTHER = (pl.Series(draws) for draws in np.random.default_rng(2).normal(size=(2, 300)))
FACTS = {"district", "area", "lot", "age", "bedrooms", "parking"}
VALUE = (PRICE * (NOISE / 8).exp()).round_sig_figs(4)
LAND = (VALUE * (0.45 + OTHER / 8).clip(0.05, 0.9)).round()


def cycled(*values):
    return pl.Series([values[row % len(values)] for row in range(300)])


def read(table, **options):
    reading = read_sales([table], ReadOptions(**options))
    return reading, {column.name: column.role for column in reading.columns}


@pytest.mark.parametrize(
    "columns",
    [
        {"Sale Condition": cycled("Normal", "Normal", "Partial")},
        {"salgstype": cycled("Alm. Salg", "Auktion"), "ConcessionsAmount": ROW * 7 % 100 * 50},
        {"xrDeedID": cycled(10, 8, 19)},
        {"z": cycled("Warranty Deed", "Special Warranty Deed")},
        {"DAYS ON MARKET": ROW * 7 % 90, "FAVORITE": cycled("N", "Y", "N")},
        {"x": DATE - pl.duration(days=ROW * 7 % 90), "y": ROW * 7 % 90, "closed": DATE},
        {"z": cycled("+12 %", "-3 %", "±0 %", "+5 %")},
        {"priceReduction": ROW % 7 * 1000},
        {"SOURCE": cycled("CRMLS", "TheMLS", "CRMLS"), "dataProvider": cycled("city", "county")},
    ],
)
def test_terms_are_no_facts(sales, columns):
    reading, roles = read(sales.with_columns(**columns))
    assert {roles[name] for name in columns} == {"terms"}
    assert (reading.schema.facts.keys(), reading.summary()["set_aside"]) == (FACTS, {})


def test_the_source_of_a_home_s_water_is_a_fact(sales):
    _, roles = read(sales.with_columns(**{"Water Source": cycled("Public", "Well", "Public")}))
    assert roles["Water Source"] == "feature"


@pytest.mark.parametrize(
    "columns",
    [
        {"Class at time of sale": cycled("A1", "B2", "C0")},
        {"kind": cycled("Condo for sale", "House for sale", "Single Family")},
        {"status": cycled("Ready to move", "Under construction")},
        {"Total SF": (PRICE / 200 * (NOISE / 20).exp()).round()},
        {"monthly_fee": (AREA * 4 * (NOISE / 8).exp()).round()},
    ],
)
def test_facts_that_look_like_terms_or_opinions(sales, columns):
    assert read(sales.with_columns(**columns))[0].schema.facts.keys() == FACTS | columns.keys()


@pytest.mark.parametrize(
    ("header", "levels"), [("GROUP", ("Sales", "Mortgage", "Gifts")), ("SalesValidity", (1, 26, 9))]
)
def test_deals_that_are_no_sales_are_set_aside(sales, header, levels):
    kind = cycled(0, 0, 0, 1, 0, 2)
    table = sales.with_columns(
        pl.Series(header, levels).gather(kind),
        price=(PRICE * pl.Series([1.0, 0.65, 0.4]).gather(kind)).round(),
    )
    reading, roles = read(table)
    assert roles[header] == "terms"
    assert reading.reasons.to_list() == ["non-market sale" if one else None for one in kind]
    assert read(table, keep=["non-market"])[0].summary()["set_aside"] == {}
    forced, _ = read(table, use=[header])
    assert [(one["name"], one["role"]) for one in forced.summary()["forced"]] == [(header, "terms")]


def test_a_flag_that_names_what_is_no_market_price(sales):
    reading, _ = read(sales.with_columns(cycled("No", "No", "No", "Yes").alias("Not Full Market Price")))
    assert reading.summary()["set_aside"] == {"non-market sale": 75}


def test_what_changes_at_resale_is_terms_under_any_name(sales):
    again = sales.with_columns(
        sale_date=DATE - pl.duration(days=800), price=(PRICE * 0.9 + 100 * NOISE).round()
    )
    codes = np.random.default_rng(3).choice(["Q", "U"], 600, p=[0.7, 0.3])
    table = pl.concat([sales, again]).with_columns(z=codes, new=ROW >= 300)
    reading, roles = read(table.with_columns(price=pl.when(z="U").then(PRICE / 2).otherwise(PRICE)))
    assert (roles["z"], roles["new"]) == ("terms", "feature")
    assert reading.reasons.is_not_null().to_list() == (codes == "U").tolist()


def test_the_year_of_the_sale_is_no_fact(sales):
    assert read(sales.with_columns(z=DATE.dt.year(), w=DATE.dt.month()))[0].schema.facts.keys() == FACTS


@pytest.mark.parametrize(
    ("columns", "role"),
    [
        ({"COUNTYTOTAL": VALUE}, "opinion"),
        ({"guide": VALUE}, "opinion"),
        ({"z": (VALUE / 1000).round()}, "opinion"),
        ({"market_value": VALUE, "a": LAND, "b": VALUE - LAND, "c": (VALUE * 0.012).round()}, "opinion"),
        ({"a": LAND, "b": VALUE - LAND}, "opinion"),
        ({"z": PRICE * cycled(1, 2, 3, 3, 7, 30)}, "leak"),
        ({"z": pl.format('{{"quote": {{"line": "2 nights x ${}"}}}}', PRICE)}, "leak"),
        ({"kr_sqm": (PRICE / AREA).round()}, "leak"),
        ({"z": (PRICE / AREA * (NOISE / 60).exp()).round()}, "leak"),
    ],
)
def test_opinions_and_leaks_are_found_by_what_they_do(sales, columns, role):
    reading, roles = read(sales.with_columns(**columns))
    assert {roles[name] for name in columns} == {role}
    assert reading.schema.facts.keys() == FACTS


def test_a_size_under_an_unknown_header_stays_however_well_it_fits(sales):
    premium = pl.col("district").rank("dense") / 8 + NOISE / 50
    table = sales.select("district", z=AREA, price=(AREA * 2000 * premium.exp()).round())
    for facts in (["district", "z"], ["z"]):
        assert list(read(table.select(*facts, "price"))[0].schema.facts) == facts
