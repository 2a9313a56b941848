"""Real sales stay, and what is no sale of the present home goes."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from homeworth.tables import ReadOptions, read_sales

PRICE, AREA, DATE, ROW = pl.col("price"), pl.col("area"), pl.col("sale_date"), pl.int_range(pl.len())


def aside(table, **options):
    return read_sales([table], ReadOptions(**options)).summary()["set_aside"]


def first(count, value, otherwise):
    return pl.when(count > ROW).then(value).otherwise(otherwise)


@pytest.mark.parametrize("stray", [date(2069, 5, 1), date(2026, 6, 1), date(1900, 1, 1)])
def test_a_stray_date_never_sets_today(sales, stray):
    summary = read_sales([sales.with_columns(sale_date=first(8, stray, DATE))]).summary()
    assert summary["set_aside"] == {"stray date": 8}
    assert [summary["first_date"], summary["last_date"]] == [
        str(end(sales["sale_date"][8:])) for end in (min, max)
    ]


def test_undated_advertisements_stay(sales):
    assert aside(sales.with_columns(listed=first(30, None, DATE)).drop("sale_date")) == {}


def test_garages_stay_and_tokens_go(sales):
    table = sales.with_columns(
        price=first(60, (PRICE / 70).round(), first(70, 10, PRICE)),
        kind=first(60, pl.lit("Box"), pl.lit("House")),
    )
    assert aside(table) == {"token price": 10}


def test_placeholder_prices(sales):
    stays = sales.drop("sale_date").rename({"parking": "minimum_nights"})
    table = stays.with_columns(
        price=first(9, 50_000 + ROW % 2 * 35, (PRICE / 2000).round()),
        room_type=first(9, pl.lit("Hotel room"), pl.lit("Entire home")),
    )
    assert aside(table) == {"placeholder price": 9}
    assert aside(sales.with_columns(price=first(1, 99_999_999, PRICE))) == {"placeholder price": 1}


def test_a_few_prices_in_another_currency(sales):
    spaced = pl.format("{}\u00a0000\u00a0zł", (PRICE // 1000).cast(pl.Int64))
    summary = read_sales([sales.with_columns(price=first(3, pl.format("{} €", PRICE), spaced))]).summary()
    assert (summary["set_aside"], summary["currency"]) == ({"other currency": 3}, "PLN")


def test_a_sale_recorded_again_counts_once(sales):
    later = sales.head(20).with_columns(sale_date=DATE + pl.duration(days=9))
    reading = read_sales([pl.concat([later, sales])])
    assert reading.reasons.to_list() == ["repeat"] * 20 + [None] * 300


@pytest.mark.parametrize("numbered", ["address", "transaction_number"])
def test_like_flats_at_a_list_price_stay_and_their_total_goes(sales, numbered):
    rate = sales.select((PRICE / AREA).median()).item()
    flats = sales.head(1).select(pl.all().repeat_by(24).explode(empty_as_null=False))
    flats = flats.with_columns(area=60.0 + ROW % 2 * 30).with_columns(price=(AREA * rate).round_sig_figs(3))

    def table(block):
        address = first(24, pl.format("10 Canal Street Apt {}", ROW + 1), pl.format("{} Oak Road", ROW))
        names = {"address": address, "transaction_number": pl.format("11-{}-2023", ROW + 5000)}
        return pl.concat([block, sales]).drop("id").with_columns(names[numbered].alias(numbered))

    assert aside(table(flats)) == {}
    assert aside(table(flats.with_columns(price=PRICE.sum()))) == {"package": 24}


def test_a_deed_of_several_parcels(sales):
    resold = sales.tail(30).with_columns(sale_date=DATE - pl.duration(days=400), price=PRICE - 9000)
    pair = first(20, ROW // 2, ROW)
    table = pl.concat([sales, resold]).with_columns(
        BookPage=pl.format("{}:{}", 700 + pair // 9, pair * 37 % 1000),
        sale_date=DATE.gather(first(20, ROW // 2 * 2, ROW)),
        price=pl.when((ROW < 20) & (ROW % 2 == 1)).then(0).otherwise(PRICE),
    )
    reading = read_sales([table])
    assert reading.reasons.to_list() == ["package", "no price"] * 10 + [None] * 310
    assert "BookPage" not in reading.schema.facts


def test_sales_from_before_the_building_go_and_those_off_plan_stay(sales):
    year = DATE.dt.year()
    table = sales.sort("age", "id").with_columns(
        year_built=first(8, year + 1, first(20, year + 1 + ROW % 6, year - pl.col("age"))),
        price=first(8, PRICE, first(20, (PRICE / 4).round(), PRICE)),
    )
    assert read_sales([table]).reasons.to_list() == [None] * 8 + ["unbuilt"] * 12 + [None] * 280


def test_the_order_of_the_rows_changes_no_verdict(sales):
    table = sales.with_columns(
        sale_code=first(60, 7, 1),
        price=first(60, PRICE * 0.8, PRICE),
        guide=(PRICE * (1 + ROW % 13 / 20)).round(),
    )
    one, other = (
        read_sales([rows]).summary() for rows in (table, table[np.random.default_rng(0).permutation(300)])
    )
    assert one == other and one["set_aside"] == {"non-market sale": 60}
