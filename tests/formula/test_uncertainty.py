"""Intervals, and coefficients that the rows cannot tell apart."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from homeworth.api.formulas.fit import fit_formula
from homeworth.formula.losses import LOSSES


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.slow
def test_intervals_cover_where_noise_grows_with_the_price(loss):
    held = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        area, spaces, zone = random.lognormal(4.7, 0.35, 80), random.integers(0, 3, 80), np.arange(80) % 4
        price = ((2000 + 300 * zone) * area + 12_000 * spaces) * (1 + 0.03 * random.standard_t(4, 80))
        table = pl.DataFrame({"area": area, "spaces": spaces, "zone": zone, "price": price})
        fit = fit_formula(table, "price ~ rate[zone] * area + each * spaces", loss=loss)
        truths = zip(fit.coefficients.values(), [2000, 2300, 2600, 2900, 12_000], strict=True)
        held += [estimate.low <= truth <= estimate.high for estimate, truth in truths]
    assert 0.85 <= np.mean(held) <= 0.95


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_least_squares_intervals_agree_with_statsmodels(sales, level):
    fit = fit_formula(sales, "price ~ base + rate * area + land * lot", loss="squared", level=level)
    peer = sm.OLS(sales["price"].to_numpy(), sm.add_constant(sales.select("area", "lot").to_numpy()))
    low, high = peer.fit(cov_type="HC3").conf_int(1 - level).T
    assert [width(estimate) for estimate in fit.coefficients.values()] == pytest.approx(high - low, rel=0.06)


@pytest.mark.slow
def test_the_rows_that_are_asked_for_halve_the_interval(draw_homes, parking):
    def fits(copies):
        return [fit_formula(draw_homes(seed, copies), parking) for seed in range(40)]

    few = fits(1)
    assert few[0].identified["avg + premium[0]"].rows_to_halve is None
    more = fits(round(few[0].coefficients["parking"].rows_to_halve / 17))
    before, after = (np.median([width(fit.coefficients["parking"]) for fit in each]) for each in (few, more))
    assert after / before == pytest.approx(0.5, abs=0.1)


def test_what_the_parking_example_can_tell(draw_homes, parking):
    fit = fit_formula(draw_homes(), parking)
    plain = fit_formula(draw_homes(), "price ~ rate[sector] * surface + parking * parkings")
    assert [fit.coefficients[name].value for name in fit.unidentified] == [None] * 3
    assert list(fit.identified) == ["avg + premium[0]", "avg + premium[1]"]
    for tied, told in zip(fit.identified.values(), plain.coefficients.values(), strict=False):
        assert (tied.low, tied.value, tied.high) == pytest.approx((told.low, told.value, told.high))


@pytest.mark.parametrize(
    ("formula", "expression"),
    [
        ("a * b * area", "a * b"),
        ("a * area / b", "b / a"),
        ("a * area + b * (2 * area)", "0.5 * a + b"),
        ("a * area * (1 + p[district])", "a * (1 + p[Harbour])"),
        ("a * area * exp(p[district])", "a * exp(p[Harbour])"),
        ("(a * lot + b * area) * p[district]", "p[Orchard] / p[Harbour]"),
        ("a + p[district] + q[parking]", "a + p[Harbour] + q[2]"),
    ],
)
@pytest.mark.slow
def test_combinations_are_the_same_wherever_the_solver_ends(sales, formula, expression):
    fit = fit_formula(sales, f"price ~ {formula}", loss="squared")
    other = fit_formula(sales, f"price ~ {formula}", loss="squared", fix={"a": 3.0}).solution
    assert expression in fit.identified and "a" in fit.unidentified
    for text, estimate in fit.identified.items():
        for name in sorted(other, key=len, reverse=True):
            text = text.replace("exp", "EXP").replace(name, f"({other[name]:.20f})")
        assert eval(text, {"EXP": np.exp}) == pytest.approx(estimate.value, rel=1e-5)


def test_a_column_that_never_varies_tells_nothing(sales):
    fit = fit_formula(sales.with_columns(pool=0), "price ~ rate * area + water * pool")
    assert (fit.unidentified, fit.identified) == (["water"], {})
    assert fit.coefficients["rate"].low is not None


@pytest.mark.parametrize("loss", LOSSES)
def test_a_level_with_one_row_is_uncertain_and_not_exact(sales, loss):
    table = sales.with_columns(
        zone=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("lone")).otherwise("district")
    )
    found = fit_formula(table, "price ~ rate[zone] * area", loss=loss).coefficients
    assert 5 < width(found["rate[lone]"]) / width(found["rate[Orchard]"]) < 20


def test_as_many_coefficients_as_rows_leave_no_interval(draw_homes):
    fit = fit_formula(draw_homes().head(2), "price ~ base + rate * surface")
    assert fit.converged and fit.coefficients["rate"].low is None
