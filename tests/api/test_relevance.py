"""Every door refuses a table of something else, and finds the asking price under another header."""

import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth import HomeworthError
from homeworth.town import simulate

HOMES = simulate(30, 2).sales
UNRELATED = {
    "no_shared_column": pl.DataFrame({"colour": ["red", "blue"], "shape": ["round", "flat"]}),
    "nothing_familiar": pl.DataFrame({"country": ["Chad", "Peru"], "area": [1_284_000, 1_285_216]}),
    "little_in_common": pl.DataFrame({"name": ["A", "B"], "age": [22, 38], "class": [3, 1]}),
    "another_place": HOMES.drop("latitude", "longitude").with_columns(district=pl.lit("Buda")),
}


@pytest.mark.parametrize("call", ["predict", "deals", "evaluate", "explain", "improve"])
@pytest.mark.parametrize("why", UNRELATED)
def test_a_table_of_something_else_is_refused(town_model, call, why):
    with pytest.raises(HomeworthError) as error:
        getattr(town_model, call)(UNRELATED[why].with_columns(price=300_000))
    assert error.value.notice.code == f"pricing.{why}"


def test_the_users_word_settles_what_is_only_likely(cli, town_files, tmp_path):
    UNRELATED["another_place"].write_csv(table := tmp_path / "homes.csv")
    command = ("predict", town_files / "town.homeworth", table)
    assert "--anyway" in cli(*command).err
    assert pl.read_csv(cli(*command, "--anyway").out.encode())["estimate"].count() == HOMES.height


def test_prices_in_another_currency_are_not_thirty_mistakes(town_model):
    homes = HOMES.with_columns(pl.col("price") * 390)
    with pytest.raises(HomeworthError, match="another currency"):
        town_model.deals(homes)
    assert set(town_model.deals(homes, anyway=True)["verdict"]) == {"check"}


def test_the_asking_price_is_found_by_its_amounts(town_model):
    offers = HOMES.rename({"price": "Bod"}).with_columns(fee=pl.col("area") * 3)
    found = town_model.find_deals(offers)
    assert found.summary["price"] == "Bod" and found.answers.equals(town_model.find_deals(HOMES).answers)


def test_a_few_homes_of_a_town_with_many_streets_are_never_refused():
    random, town = np.random.default_rng(0), simulate(260, 3).sales
    streets = pl.Series([f"{n % 90 + 1} {n // 90 + 4}th Street" for n in random.integers(0, 90 * 70, 260)])
    sales = town.select("sale_date", "area", "price", address=streets)
    model = homeworth.fit(sales[:200], fast=True)
    for start in range(200, 260, 3):
        assert model.predict(sales[start : start + 3])["estimate"].count() == 3
