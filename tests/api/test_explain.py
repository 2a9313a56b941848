import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth import HomeworthError
from homeworth.report.condensing import condensed
from homeworth.town import simulate


@pytest.mark.parametrize("absent", [[], ["lot"], ["area", "latitude", "longitude", "sale_date"]])
def test_the_statement_adds_up_to_the_estimate_that_predict_gives(town_model, new_town, absent):
    homes = new_town.sales.head(8).drop(absent)
    for row, estimate in enumerate(town_model.predict(homes)["estimate"], 1):
        statement = town_model.explain(homes, row)
        assert statement["estimate"] == pytest.approx(estimate, abs=0.011)
        for each in (statement, condensed(statement, 2)):
            assert each["base"] + sum(line["amount"] for line in each["lines"]) == pytest.approx(
                each["estimate"], abs=1e-6
            )
        assert not {line["fact"] for line in statement["lines"]} & set(absent)


def test_lines_are_in_the_users_words_and_have_the_right_sign(town_model, new_town):
    home = new_town.sales.head(1).with_columns(area=200, age=85, bedrooms=5)
    lines = {line["label"]: line["amount"] for line in town_model.explain(home)["lines"]}
    assert lines["area: 200"] > 80_000
    assert lines["age: 85"] < -40_000


def test_comparables_are_real_sales_that_are_near_and_alike(town, town_model, new_town):
    home = new_town.sales.filter(pl.col("area").is_between(100, 130)).row(0, named=True)
    comparables = town_model.explain(home)["comparables"]
    assert len(comparables) == 5
    for each in comparables:
        sale = town.sales.row(each["row"] - 1, named=True)
        assert (str(sale["id"]), sale["price"]) == (each["id"], each["price"])
        assert each["km"] < 2.5
        assert abs(np.log(sale["area"] / home["area"])) < 0.35


def test_a_home_is_never_its_own_comparable_and_its_sales_share_a_group():
    sales = simulate(80).sales
    resold = sales.head(10).with_columns(pl.col("sale_date").dt.offset_by("7mo"), pl.col("price") * 1.04)
    model = homeworth.fit(pl.concat([sales, resold]))
    assert model.state.sales.about.group_by("id").agg(pl.col("group").n_unique())["group"].max() == 1
    for row in range(1, 11):
        statement = model.explain(resold, row)
        assert statement["id"] not in [each["id"] for each in statement["comparables"]]


@pytest.mark.parametrize("row", [0, 4])
def test_a_row_that_is_not_there(town_model, new_town, row):
    with pytest.raises(HomeworthError, match="rows 1 to 3"):
        town_model.explain(new_town.sales.head(3), row)


@pytest.mark.parametrize("as_of", [None, "2024-06-01"])
def test_a_price_without_a_sale_date_is_an_asking_price_at_any_valuation_date(town_model, new_town, as_of):
    sold = new_town.sales.head(1)
    unsold = sold.with_columns(sale_date=None)
    kinds = [
        town_model.explain(home, as_of=as_of, comparables=0)["verdict"]["kind"] for home in (sold, unsold)
    ]
    assert kinds == ["sale", "asking"]
