"""Numbers and dates among words."""

import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homeworth.tables import read_sales, read_table
from homeworth.tables.values.calendars import iso
from homeworth.tables.values.dates import read_labelled_day
from homeworth.tables.values.headers import words_of
from homeworth.tables.values.phrases import quantities, read_phrase

AREA, PRICE, ROW = pl.col("area").cast(pl.Int64), pl.col("price").cast(pl.Int64), pl.int_range(pl.len())


def cycled(values):
    return pl.Series([values[row % len(values)] for row in range(300)])


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("slutpris 4 650 000 kr", 4_650_000, ""),
        ("Offers in excess of £450000", 450_000, ""),
        ("总价350万", 3_500_000, ""),
        ("£1,200.00 pcm (£277 pw)", 1200, "a month"),
        ("6 498 kr/mån", 6498, "a month"),
        ("$520 per week", 520, "a week"),
        ("153 571 kr/m²", 153_571, "per m²"),
        ("€ 950,-,€ 950,-", 950, ""),
        ("30分～60分", 45, "minutes"),
        ("1H～1H30", 1.25, "hours"),
        ("2H～", 2, "hours"),
        ("2000㎡以上", 2000, "m²"),
        ("ca.80 m²", 80, "m²"),
        ("4 rooms (3 bedrooms)", 4, ""),
        ("8GB", 8, "gb"),
    ],
)
def test_a_number_among_words(cell, value, unit):
    amount = read_phrase(cell)
    assert (amount.dot, amount.unit) == (value, unit)


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("Mon Dec 19 2022 12:30:00 GMT-0800 (Pacific Standard Time)", "2022-12-19"),
        ("Wed May 21 00:00:00 EDT 2008", "2008-05-21"),
        ("Såld 15 januari 2022", "2022-01-15"),
        ("Sold on Mar 5, 2024", "2024-03-05"),
        ("Added on 20/07/2020", "2020-07-20"),
    ],
)
def test_a_date_among_words(cell, day):
    assert iso(read_labelled_day(cell).value(None)) == day


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"0159.,-~:( €分m²H", "to", "Sold ", "rooms", "000", "pw"]), max_size=12).map(
        "".join
    )
)
def test_no_cell_breaks_a_bold_parser(cell):
    amounts = [read_phrase(cell), read_phrase(cell, True), *(one.amount for one in quantities(cell))]
    assert all(math.isfinite(amount.dot + amount.comma) for amount in amounts if amount)
    assert (day := read_labelled_day(cell)) is None or day != (None, None)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("SOLDPRICE", "sold price"),
        ("PREVSALEDATE", "prev sale date"),
        ("SALEPRICE2", "saleprice 2"),
        ("current", "current"),
        ("separate", "separate"),
    ],
)
def test_headers_that_are_run_together(header, words):
    assert words_of(header) == words


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("walk", ["5", "12", "29", "30分～60分", "2H～"], [5, 12, 29, 45, 120]),
        ("erected", ["1950", "1987", "2003", "Before 1906"], [1950, 1987, 2003, 1906]),
        ("memory", ["4GB", "8GB", "16GB"], [4, 8, 16]),
        ("dues", ["€ 100 per month", "€ 80 per month", "€ 600 per year"], [100, 80, 50]),
        ("dues", ["€ 1.300,-", "€ 2.150,-"], [1300, 2150]),
        ("zone", ["Zone 1", "Zone 2", "Zone 3"], ["Zone 1", "Zone 2", "Zone 3"]),
        (
            "style",
            ["1 Story", "2 Story", "3 Story", "Split Level"],
            ["1 Story", "2 Story", "3 Story", "Split Level"],
        ),
    ],
)
def test_the_column_tells_whether_a_phrase_is_a_number(sales, header, cells, values):
    reading = read_sales([sales.with_columns(cycled(cells).alias(header))])
    assert reading.rows.facts[header].to_list()[: len(values)] == pytest.approx(values)
    assert reading.columns[-1].unreadable == 0


def test_a_cell_with_several_facts_and_the_price(sales):
    cell = pl.format("{} Zimmer, {}m², CHF {}.–", "bedrooms", AREA, PRICE)
    reading = read_sales([sales.select("district", "price", Typ=cell)])
    facts = reading.rows.facts
    assert facts["Typ (m²)"].equals(sales["area"]) and facts["Typ (zimmer)"].equals(sales["bedrooms"])
    assert not facts["Typ"].str.contains(r"\d{4}").any()
    subject = reading.schema.apply(read_table([{"Typ": "1,076 sq ft / 6.5 Zimmer"}])).facts
    assert subject["Typ (zimmer)", "Typ (m²)"].row(0) == (6.5, pytest.approx(100, abs=0.1))


def test_a_unit_in_a_column_of_its_own(sales):
    crore = PRICE > 400_000
    table = sales.with_columns(
        price=pl.when(crore).then(PRICE / 1e5).otherwise(PRICE / 1e3),
        price_unit=pl.when(crore).then(pl.lit("Cr")).otherwise(pl.lit("L")),
        area=pl.when(ROW % 4 == 0).then(AREA / 0.09290304).otherwise(AREA),
        area_type=pl.when(ROW % 4 == 0).then(pl.lit("Sq. Ft.")).otherwise(pl.lit("sqm")),
    )
    reading = read_sales([table])
    for rows in (reading.rows, reading.schema.apply(read_table(table))):
        assert rows.about["price"].to_list() == pytest.approx((sales["price"] * 100).to_list())
        assert rows.facts["area"].to_list() == pytest.approx(sales["area"].to_list())
    assert not {"price_unit", "area_type"} & reading.schema.facts.keys()


@pytest.mark.parametrize("monthly", ["£{} pcm", "{}"])
def test_rents_go_to_one_period(sales, monthly):
    rent = PRICE // 2600 * 13
    cell = pl.when(ROW % 3 == 0).then(pl.format("£{} pw", rent * 3 // 13)).otherwise(pl.format(monthly, rent))
    reading = read_sales([sales.with_columns(price=cell)])
    assert reading.rows.about["price"].to_list() == pytest.approx(sales.select(rent)["price"].to_list())
    assert reading.summary()["set_aside"] == {}
    offers = reading.schema.apply(read_table([{"price": "£300 per week"}, {"price": "Auction 12 March"}]))
    assert offers.about["price"].to_list() == [pytest.approx(1300), None]
