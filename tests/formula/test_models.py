"""A written formula as a model, and the `formula` command."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homeworth
from homeworth import HomeworthError
from homeworth.api.formulas.show import formula_of
from homeworth.formula.columns import Columns
from homeworth.formula.equation import Equation
from homeworth.town import YEARLY_GROWTH, simulate


@pytest.fixture
def homes_file(tmp_path, draw_homes):
    draw_homes().with_columns(pl.col("price").round()).write_csv(tmp_path / "homes.csv")
    return tmp_path / "homes.csv"


@pytest.fixture(scope="module")
def fit(draw_homes, parking):
    return homeworth.fit_formula(draw_homes(), parking)


def test_the_command_prints_the_fixed_keys_and_saves_them(cli, homes_file, parking, tmp_path):
    ran = cli("formula", homes_file, "--formula", parking, "--json", "-o", tmp_path / "m.homeworth")
    found = json.loads(ran.out)
    assert (ran.code, found["status"], found["rows"]) == (0, "converged", 17)
    assert found["unidentified"] == ["avg", "premium[0]", "premium[1]"]
    assert found["coefficients"]["avg"]["value"] is None
    first = found["identified"][0]
    assert first["expression"] == "avg + premium[0]" and 9000 < first["low"] < first["value"] < first["high"]
    assert json.loads(cli("formula", tmp_path / "m.homeworth", "--json").out) == found
    shown = cli("formula", tmp_path / "m.homeworth").out
    assert "cannot tell avg, premium[0], premium[1]" in shown and "rows would halve it" in shown


def test_options_reach_the_solver(cli, homes_file, parking):
    options = [
        "--fix",
        "premium[0]=0",
        "--bound",
        "parking=:1e4",
        "--start",
        "avg=1",
        "--where",
        "parkings!=3",
    ]
    found = json.loads(cli("formula", homes_file, "--formula", parking, *options, "--json").out)
    assert (found["unidentified"], found["set_aside"]) == ([], {"not in --where": 1})
    assert found["coefficients"]["parking"]["value"] == 10_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "add --formula"),
        (["--formula", "price ~ rate * surfce"], "looks like the column surface"),
        (["--formula", "price ~ rate * surface", "--fix", "rate"], "NAME=VALUE"),
        (["--formula", "price ~ rate * surface", "--start", "rate=a lot"], "plain number"),
        (["--formula", "price ~ rate * surface", "--bound", "rate=0"], "LOW:HIGH"),
        (["--formula", "price ~ rate * surface", "--price", "sector"], "Give one of them"),
        (["--formula", "price ~ rate * (sector == 'north')"], "It has 0, 1"),
    ],
)
def test_a_mistake_exits_with_2(cli, homes_file, options, message):
    ran = cli("formula", homes_file, *options)
    assert ran.code == 2 and message in ran.err


@pytest.mark.slow
def test_a_fit_that_did_not_converge_fails_and_is_not_saved(cli, tmp_path):
    simulate(1500).sales.write_csv(tmp_path / "town.csv")
    formula = "price ~ a + b * exp(c * latitude)"
    ran = cli(
        "formula", tmp_path / "town.csv", "--formula", formula, "--json", "-o", tmp_path / "m.homeworth"
    )
    assert ran.code == 2 and json.loads(ran.out)["status"] != "converged"
    assert not (tmp_path / "m.homeworth").exists()


def test_rows_are_taken_as_given_and_the_unusable_are_counted():
    table = pl.DataFrame(
        {
            "Living area": ["50 m²", "50 m²", "1,000 m²", "", "0 m²", "80 m²"],
            "Sale price": ["$100,000", "$100,000", "$2,000,000", "$5,000", "$5,000", "$0"],
        }
    )
    fit = homeworth.fit_formula(table, "exp(log(rate) + log(`Living area`))")
    assert (fit.rows, fit.solution) == (3, pytest.approx({"rate": 2000}))
    assert fit.set_aside == {
        "no positive price": 1,
        "no value for Living area": 1,
        "log(`Living area`) has no value": 1,
    }


def test_a_long_file_is_read_as_its_frame_is(tmp_path):
    town, formula = simulate(2500).sales, "price ~ rate * area + land * lot + north * latitude"
    in_full = (
        pl.when(pl.int_range(2500) == 1).then(pl.lit("1,250")).otherwise(pl.col("lot").cast(int).cast(str))
    )
    town = town.with_columns(town["lot"].scatter(1, 1250))
    town.with_columns(lot=in_full).write_csv(tmp_path / "town.csv")
    from_file, from_frame = (homeworth.fit_formula(one, formula) for one in (tmp_path / "town.csv", town))
    assert from_file.rows == 2500 and from_file.solution == pytest.approx(from_frame.solution)


def test_prices_in_two_currencies_are_refused():
    table = pl.DataFrame({"area": [50, 60, 70, 80], "price": ["€100,000", "€120,000", "£140,000", "£9,000"]})
    with pytest.raises(HomeworthError, match="different currencies"):
        homeworth.fit_formula(table, "price ~ rate * area")


def test_training_rows_get_the_formula_as_fitted(fit, draw_homes):
    homes, found = draw_homes(), fit.solution
    rate = found["avg"] + np.where(homes["sector"] == 0, found["premium[0]"], found["premium[1]"])
    expected = rate * homes["surface"].to_numpy() + found["parking"] * homes["parkings"].to_numpy()
    assert fit.predict(homes)["estimate"].to_numpy() == pytest.approx(expected)
    statement = fit.model.explain(homes, row=4)
    assert {line["label"]: line["amount"] for line in statement["lines"]} == pytest.approx(
        {"(avg + premium[sector]) * surface": rate[3] * 120, "parking * parkings": found["parking"] * 2}
    )
    assert statement["base"] == 0 and 4 not in [one["row"] for one in statement["comparables"]]


@pytest.mark.slow
def test_the_reported_error_is_of_fits_without_the_row(fit, draw_homes, parking):
    homes, misses = draw_homes(), []
    for row in range(17):
        found = homeworth.fit_formula(homes.with_row_index().filter(pl.col("index") != row), parking).solution
        sector, surface, parkings, price = homes.row(row)
        misses.append(
            (found["avg"] + found[f"premium[{sector}]"]) * surface + found["parking"] * parkings - price
        )
    assert fit.model.evaluate()["mae"] == pytest.approx(np.abs(misses).mean(), rel=1e-6)
    assert fit.model.evaluate()["mae"] > fit.loss


def test_ranges_cover_new_rows(sales):
    formula = "price ~ base[district] + rate * area + land * lot + older * age"
    model = homeworth.fit(sales.drop("sale_date"), formula=formula)
    figures = model.evaluate(simulate(2000, seed=9).sales)
    assert 0.76 <= figures["coverage"] <= 0.84
    assert figures["log_mae"] == pytest.approx(model.evaluate()["log_mae"], rel=0.1)


def test_rows_that_cannot_be_priced_keep_their_place(fit, draw_homes):
    rows = pl.DataFrame({"Sector": [2, 1, 0, 0, 0], "Surface": [90, None, -5, 900, 90], "parkings": 0})
    found = fit.predict(rows)
    assert found["estimate"].is_null().to_list() == [True, True, True, False, False]
    for note, words in zip(
        found["note"], ["sector is 2", "for surface", "zero or less", "far outside"], strict=False
    ):
        assert words in note
    assert "no value for parkings" in fit.predict(rows.drop("parkings"))["note"][4]
    poolless = homeworth.fit_formula(
        draw_homes().with_columns(pool=0), "price ~ rate * surface + water * pool"
    )
    found = poolless.predict([{"surface": 90, "pool": 0}, {"surface": 90, "pool": 1}])
    assert found["estimate"].is_null().to_list() == [False, True] and "could not tell" in found["note"][1]


def test_other_spellings_of_levels_and_of_yes_give_the_same_price(sales):
    table = sales.with_columns(garage=pl.when(pl.col("parking") > 0).then(pl.lit("Y")).otherwise(pl.lit("N")))
    model = homeworth.fit(
        table,
        formula="price ~ rate[district] * area + extra * (garage == 'Y') + each[bedrooms] + b * bedrooms^9",
    )
    rows = [
        {"district": "Old Town", "area": "100", "garage": "Y", "bedrooms": "3"},
        {"district": "OLD TOWN ", "area": "100.0", "garage": "yes", "bedrooms": "3.0"},
        {"district": "Old Town", "area": "100", "garage": "no", "bedrooms": "3"},
    ]
    one, same, other = model.predict(rows)["estimate"]
    assert one == same
    assert one - other == pytest.approx(formula_of(model)["coefficients"]["extra"]["value"], abs=0.02)


def test_only_a_formula_that_reads_the_date_prices_for_a_date(sales):
    fit = homeworth.fit_formula(sales, "log(price) ~ a + b * log(area) + growth * sale_date")
    home = {"area": 100}
    before, after = (fit.predict(home, as_of=day)["estimate"][0] for day in ("2021-06-01", "2023-06-01"))
    assert np.log(after / before) == pytest.approx(2 * fit.solution["growth"], rel=1e-3)
    assert fit.model.explain(home)["as_of"] == str(sales["sale_date"].max())
    assert homeworth.fit(sales, formula="price ~ rate * area").explain(home)["as_of"] is None


@pytest.mark.parametrize(
    ("formula", "labels"),
    [
        ("price ~ base + rate * area - wear * age", ["rate * area", "- wear * age"]),
        ("price ~ base + rate * area + premium[district]", ["base + premium[district]", "rate * area"]),
        ("price / area ~ rate + wear * age", ["(wear * age) * area"]),
        ("log(price) ~ a + b * log(area) + c * age", ["b * log(area)", "c * age"]),
    ],
)
def test_statements_are_the_formulas_terms_and_add_up(sales, formula, labels):
    equation = homeworth.fit_formula(sales, formula).usable()
    columns = Columns.of(sales.to_dict(), equation.written.number_columns, equation.written.label_columns)
    statement = equation.statement(columns)
    prices = equation.prices(columns)[0]
    assert statement.labels == labels
    assert statement.base + statement.amounts.sum(axis=1) == pytest.approx(prices)
    assert np.median(prices / sales["price"].to_numpy()) == pytest.approx(1, abs=0.01)


def test_a_saved_formula_prices_without_jax(fit, homes_file, tmp_path):
    fit.save(tmp_path / "m.homeworth")
    script = (
        "import sys, homeworth; model = homeworth.load(sys.argv[1]); model.explain(sys.argv[2]);"
        "print(model.predict(sys.argv[2])['estimate'].sum(), 'jax' in sys.modules)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "m.homeworth", homes_file], capture_output=True, text=True
    )
    total, imported = ran.stdout.split()
    assert (float(total), imported) == (pytest.approx(fit.predict(homes_file)["estimate"].sum()), "False")


def test_what_cannot_be_saved_says_so(draw_homes, parking, homes_file, tmp_path):
    with pytest.raises(HomeworthError, match="Python function"):
        homeworth.fit_formula(draw_homes(), lambda p, c: p["rate"] * c["surface"]).save(tmp_path / "m")
    with pytest.raises(HomeworthError, match="at least 5 rows"):
        homeworth.fit_formula(draw_homes().head(4), parking).save(tmp_path / "m")
    with pytest.raises(HomeworthError, match="would be lost"):
        homeworth.fit_formula(homes_file, parking).save(homes_file)


JUNK = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["avg", "premium", "sector", "price ~ a", ""]),
    lambda part: (
        st.lists(part, max_size=4) | st.dictionaries(st.sampled_from(["avg", "premium", "parking"]), part)
    ),
    max_leaves=8,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["formula", "columns", "levels", "values", "probes", "lines", "usual"]), JUNK)
def test_a_damaged_formula_is_refused_or_works(fit, key, junk):
    try:
        equation = Equation.from_json(fit.equation.to_json() | {key: junk})
    except HomeworthError:
        return
    columns = Columns.of(
        {"sector": [0], "surface": [90], "parkings": [1]}, ["surface", "parkings"], ["sector"]
    )
    assert equation.prices(columns)[0].shape == equation.statement(columns).base.shape == (1,)


@pytest.mark.slow
def test_the_automatic_formula_reads_as_adjustments(cli, tmp_path):
    homeworth.fit(simulate(700, noise=0.03).sales, fast=True).save(tmp_path / "town.homeworth")
    found = json.loads(cli("formula", tmp_path / "town.homeworth", "--json").out)
    effects = {(one["fact"], one["change"]): one["effect"] for one in found["adjustments"]}
    assert found["adjustments"][0]["fact"] == "area"
    assert effects["area", "10% more"] == pytest.approx(0.072, abs=0.015)  # the building is 72% of the worth
    assert effects["parking", "1 more"] == pytest.approx(0.048, abs=0.015)
    assert sum(fact == "district" for fact, _ in effects) == 5
    index = [point["level"] for point in found["price_index"]]
    assert index[-1] == 100 and np.log(100 / index[-9]) == pytest.approx(2 * YEARLY_GROWTH, abs=0.03)
    accuracy = found["accuracy"]
    assert accuracy["formula"]["log_mae"] < accuracy["baseline"]["log_mae"] / 3
    assert "10% more" in cli("formula", tmp_path / "town.homeworth").out


@pytest.mark.slow
def test_the_example_draws_its_picture(tmp_path, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/parking.py"))["main"](tmp_path / "parking.png")
    assert "3,108 by plain descent, 32,817 at the optimum" in capsys.readouterr().out
    assert (tmp_path / "parking.png").read_bytes().startswith(b"\x89PNG")
