import numpy as np
import polars as pl
import pytest

import homeworth
from homeworth.errors import HomeworthError
from homeworth.model.features.directions import isotonic, monotone_spline
from homeworth.town import simulate

FACTS = ["area", "lot", "age", "bedrooms", "parking", "district", "latitude", "longitude"]
ROUNDING = 1e-6  # a cent, where a curve is flat
STEPS = {"area": np.arange(40, 300, 5), "lot": np.arange(120, 1600, 40), "age": np.arange(0, 90, 3)}


def steps(model, homes, fact, values):
    """For each home, the changes in its log estimate from one value of a fact to the next."""
    grid = homes.drop(fact, strict=False).join(
        pl.DataFrame({fact: values}), how="cross", maintain_order="left_right"
    )
    return np.diff(np.log(model.predict(grid)["estimate"].to_numpy()).reshape(homes.height, -1))


@pytest.mark.parametrize("direction", [1, -1])
def test_isotonic_values_are_scikit_learns(direction):
    from sklearn.isotonic import isotonic_regression

    values, weights = np.random.default_rng(0).uniform(1, 3, (2, 40))
    expected = isotonic_regression(values, sample_weight=weights, increasing=direction > 0)
    assert isotonic(values, weights, direction) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_monotone_spline_goes_one_way_at_its_knots_and_beyond_and_is_then_left_alone(direction):
    random, knots = np.random.default_rng(0), np.linspace(-2, 2, 7)
    for _ in range(30):
        coefficients, rows = random.normal(size=9), random.uniform(0, 50, 9)
        found = monotone_spline(coefficients, knots, rows, direction)
        assert direction * found[0] >= 0
        assert (direction * np.diff(found[0] * knots + found[2:]) > -1e-9).all()
        assert found[1] == coefficients[1]
        assert monotone_spline(found, knots, rows, direction) == pytest.approx(found)


@pytest.mark.slow
@pytest.mark.parametrize("known", [FACTS, FACTS[1:], FACTS[:6], ["area", "bedrooms", "district"], FACTS[6:]])
@pytest.mark.parametrize(("fact", "direction"), [("area", 1), ("lot", 1), ("age", -1)])
def test_sizes_and_clear_facts_move_the_price_one_way(town_model, new_town, known, fact, direction):
    moves = direction * steps(town_model, new_town.sales.head(30).select(known), fact, STEPS[fact])
    assert (moves < -ROUNDING).mean() <= 0.002
    assert moves.sum(axis=1).min() > 0.1


@pytest.fixture(scope="module")
def wavy():
    """Two surveys whose true effects rise and fall."""
    sales = simulate(1100, seed=4, extra=2).sales
    waves = sum(0.06 * (pl.col(name) / 4).sin() for name in ("survey_1", "survey_2"))
    return sales.with_columns((pl.col("price") * waves.exp()).round())


@pytest.mark.slow
@pytest.mark.parametrize("rows", [120, 1100])
def test_rising_and_falling_hold_even_against_the_prices(wavy, rows):
    model = homeworth.fit(wavy.head(rows), rising="Survey 1", falling=["survey_2"], fast=True)
    homes = wavy.drop("id", "price")
    for known in (homes, homes.drop("lot"), homes.drop("bedrooms"), homes.select("area", "district")):
        for fact, direction in (("survey_1", 1), ("survey_2", -1)):
            moves = direction * steps(model, known.head(30), fact, np.arange(20, 80, 2.0))
            assert (moves < -ROUNDING).mean() <= 0.002, (fact, known.columns)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rising": "district"}, "'district' is none. Those are: area, lot"),
        ({"falling": "garden"}, "'garden' is none"),
        ({"rising": "area", "falling": "Area"}, "cannot be both"),
    ],
)
def test_a_direction_that_cannot_be_kept_is_refused(town, options, words):
    with pytest.raises(HomeworthError, match=words):
        homeworth.fit(town.sales.head(60), **options)
