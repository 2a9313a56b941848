import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import homeworth
from homeworth import HomeworthError
from homeworth.town import simulate

CITIES = {"north": (1, 0), "south": (11.5, -9), "isle": (0.004, 7), "new": (160, -30)}  # money, degrees moved


def city(name, rows, seed=0):
    """The simulated town somewhere else, in other money, with its own districts and the same ids."""
    rate, moved = CITIES[name]
    return (
        simulate(rows, seed=seed * 10 + list(CITIES).index(name))
        .sales.drop("sale_date")
        .with_columns(
            pl.col("price") * rate,
            pl.col("latitude") + moved,
            pl.col("district") + f" {name}",
            id=pl.int_range(1, rows + 1),
        )
    )


@pytest.fixture(scope="module")
def pooled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markets")
    for name in ("north", "south", "isle"):
        city(name, 400).drop(["lot"] * (name == "isle")).write_csv(folder / f"{name}.csv")
    homeworth.fit(sorted(folder.glob("*.csv")), market="file", fast=True).save(folder / "all.homeworth")
    return homeworth.load(folder / "all.homeworth")


@pytest.fixture(scope="module")
def unseen():
    return city("new", 700, seed=9)


@pytest.mark.parametrize("name", ["north", "south", "isle"])
def test_each_market_is_priced_in_its_own_money(pooled, name):
    homes = city(name, 300, seed=1)
    figures = pooled.evaluate(homes, market=name)
    assert figures["log_mae"] < 0.35 * figures["baseline"]["log_mae"]
    assert figures["recognised"] == 0
    answers = pooled.predict(homes)  # found by its coordinates
    assert_frame_equal(answers, pooled.predict(homes, market=name))
    assert answers["percentile"].median() == pytest.approx(50, abs=8)
    assert {each["file"] for each in pooled.explain(homes)["comparables"]} == {f"{name}.csv"}


def test_no_error_in_money_is_averaged_across_markets(pooled):
    figures = pooled.evaluate(by="parking")
    mixed = [figures, figures["baseline"], *figures["parts"].values(), *figures["groups"]]
    assert {part["mae"] for part in mixed} == {None}
    assert all(market["mae"] > 0 for market in figures["markets"].values())


def test_an_unknown_market_gets_a_z_score_and_no_amount(pooled, unseen):
    answers = pooled.predict(unseen)
    assert answers["estimate"].null_count() == answers["low"].null_count() == len(unseen)
    assert np.corrcoef(answers["z_score"], np.log(unseen["price"]))[0, 1] > 0.8
    assert answers["note"].str.contains("adapt").all()
    with pytest.raises(HomeworthError, match="Its markets are isle, north, south"):
        pooled.predict(unseen, market="mars")


def test_other_money_is_never_pooled_silently():
    with pytest.raises(HomeworthError, match='Give `market="file"`'):
        homeworth.fit([city("north", 50), city("new", 50)])


@pytest.mark.slow
def test_adapting_learns_more_as_rows_grow_and_ends_as_good_as_a_local_fit(pooled, unseen):
    few, some, many = (pooled.adapt(city("new", rows), fast=True).evaluate(unseen) for rows in (20, 100, 600))
    assert 0.6 * few["baseline"]["log_mae"] > few["log_mae"] > some["log_mae"] > many["log_mae"]
    assert many["log_mae"] < 1.03 * homeworth.fit(city("new", 600), fast=True).evaluate(unseen)["log_mae"]
    assert many["coverage"] == pytest.approx(0.8, abs=0.06)


@pytest.mark.slow
def test_ranges_from_twenty_prices_cover_on_average(pooled, unseen):
    held = [
        pooled.adapt(city("new", 20, seed)).evaluate(unseen.head(200))["coverage"] for seed in range(10, 22)
    ]
    assert np.mean(held) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("rows", [25, 80])
def test_an_adapted_model_saves_explains_and_does_not_flatter_its_rows(pooled, unseen, rows, tmp_path):
    local = city("new", rows)
    pooled.adapt(local).save(tmp_path / "new.homeworth")
    model = homeworth.load(tmp_path / "new.homeworth")
    statement = model.explain(unseen, 5)
    assert statement["base"] + sum(line["amount"] for line in statement["lines"]) == pytest.approx(
        statement["estimate"]
    )
    assert any(line["label"].startswith("area") for line in statement["lines"])
    assert len(statement["comparables"]) == 5
    assert model.evaluate(local)["log_mae"] == pytest.approx(model.evaluate()["log_mae"], rel=1e-3)


def test_a_bare_list_of_prices_or_quartiles_is_enough(pooled, unseen, tmp_path):
    prices = city("new", 60)["price"]
    (tmp_path / "prices.txt").write_text("\n".join(map(str, prices)))
    quartiles = np.quantile(prices, [0.25, 0.5, 0.75])
    for model in (
        pooled.adapt(prices.to_list()),
        pooled.adapt(tmp_path / "prices.txt"),
        pooled.adapt(quartiles=quartiles),
    ):
        figures = model.evaluate(unseen, price="price")
        assert figures["log_mae"] < 0.6 * figures["baseline"]["log_mae"]
        assert 0.65 < figures["coverage"] < 0.95


def test_rows_without_prices_teach_the_shape_but_give_no_amount(pooled, unseen):
    shape = city("new", 300).drop("price")
    answers = pooled.adapt(shape).predict(unseen)
    assert answers["estimate"].null_count() == len(unseen)
    assert answers["z_score"].null_count() == 0
    quartiles = np.quantile(city("new", 300)["price"], [0.25, 0.5, 0.75])
    shaped, shapeless = (
        pooled.adapt(table, quartiles=quartiles).evaluate(unseen, price="price") for table in (shape, None)
    )
    assert shaped["log_mae"] < shapeless["log_mae"]


def test_a_model_of_one_market_adapts_too(town_model, unseen):
    figures = town_model.adapt(city("new", 20), fast=True).evaluate(unseen)
    assert figures["log_mae"] < 0.6 * figures["baseline"]["log_mae"]


def test_what_adapt_refuses(pooled):
    with pytest.raises(HomeworthError, match="at least 5"):
        pooled.adapt(city("new", 3), price="price")
    with pytest.raises(HomeworthError, match="rising"):
        pooled.adapt(quartiles=(100, 90, 200))
    with pytest.raises(HomeworthError, match="Give a table"):
        pooled.adapt()


def test_a_few_rows_with_facts_that_the_model_never_had_are_still_learned_from(pooled, unseen):
    names = {"area": "floorspace", "age": "vintage", "lot": "ground", "bedrooms": "sleeping"}
    local, homes = city("new", 30).rename(names), unseen.rename(names)
    assert (
        pooled.adapt(local).evaluate(homes)["log_mae"]
        < 1.15 * homeworth.fit(local).evaluate(homes)["log_mae"]
    )


def test_an_adapted_model_declines_another_city(pooled):
    elsewhere = city("north", 5).with_columns(pl.col("longitude") + 9)
    assert pooled.adapt(city("new", 20)).predict(elsewhere)["estimate"].null_count() == 5


def test_a_market_column_names_the_market_and_absent_facts_get_no_line(pooled):
    statement = pooled.explain({"market": "isle", "area": 100})
    assert statement["market"] == "isle"
    assert "lot" not in [line["fact"] for line in statement["lines"]]
