import polars as pl
import pytest

import homeworth
from homeworth.tables import read_sales, read_table
from homeworth.tables.privacy.protection import protected
from homeworth.town import simulate


@pytest.fixture(scope="module")
def one_postcode():
    constants = {
        "ZIP Code": pl.lit("02134"),
        "Property Type": pl.lit("Condo/Co-op"),
        "Seller": pl.lit("Acme"),
    }
    return homeworth.fit(simulate(120, 1).sales.with_columns(**constants))


def test_only_the_place_and_kind_that_every_sale_shares_are_kept(one_postcode):
    assert set(one_postcode.state.schema.scope) == {"ZIP Code", "Property Type"}


@pytest.mark.parametrize(
    ("cells", "outside"),
    [
        ({"ZIP Code": "02134"}, False),
        ({"zip code": 2134}, False),
        ({"ZIP Code": "02134-1001"}, False),
        ({"Property Type": "condo"}, False),
        ({"ZIP Code": "93035"}, True),
        ({"Property Type": "Vacant Land"}, True),
    ],
)
def test_a_row_from_another_postcode_or_of_another_kind_gets_a_wide_range(one_postcode, cells, outside):
    home = simulate(1, 2).sales.drop("price").row(0, named=True)
    plain, asked = (one_postcode.predict(each).row(0, named=True) for each in (home, home | cells))
    assert asked["estimate"] == plain["estimate"]
    assert (asked["high"] / asked["low"] > 1.5 * plain["high"] / plain["low"]) == outside
    assert ("much wider" in asked["note"]) == outside


@pytest.mark.parametrize(("address", "outside"), [("", False), (", Oxnard, CA", False), (", Boston", True)])
def test_a_town_in_the_address_is_checked_though_one_sale_names_another(address, outside):
    sales = simulate(200, 1).sales.with_row_index("at")
    sales = sales.with_columns(
        Address=pl.format("{} Mill Lane", "at"),
        City=pl.when(pl.col("at") == 7).then(pl.lit("Los Angeles")).otherwise(pl.lit("Oxnard")),
    )
    reading = protected(read_sales([sales.drop("at")]))
    about = reading.schema.apply(read_table({"address": f"12 Mill Lane{address}"})).about
    assert bool(about["outside"][0]) == outside
    assert (about["street"][0] == reading.rows.about["street"][0]) != outside
