"""The table as a file, ranges on later sales, and the starting formula."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt

from homeworth import fit_formula, suggest_formula
from homeworth.formula.columns import Columns
from homeworth.formula.selection import as_terms, candidates, select
from homeworth.town import simulate

TERMS = "log(area) + age + C(district)"


@pytest.fixture
def sales_file(sales, tmp_path):
    sales.head(140).write_csv(tmp_path / "sales.csv")
    return tmp_path / "sales.csv"


def test_the_table_is_written_from_a_fit_and_from_its_model(cli, sales_file, tmp_path):
    model, table, again = (tmp_path / name for name in ("m.homeworth", "table.csv", "again.csv"))
    found = json.loads(
        cli("formula", sales_file, "--terms", TERMS, "--table", table, "-o", model, "--json").out
    )
    written = pl.read_csv(table)
    assert written["term"].to_list() == list(found["coefficients"])
    assert written["std_error"][1] == pytest.approx(
        found["coefficients"]["log(area)"]["std_error"], rel=1e-12
    )
    assert written["note"][3] == "reference"
    assert "R²" in cli("formula", model, "--table", again).out and again.read_bytes() == table.read_bytes()


def test_the_table_replaces_only_an_earlier_table(cli, sales_file, tmp_path):
    def run(path, *more):
        return cli("formula", sales_file, "--terms", "age", "--table", path, *more).code

    paper = tmp_path / "paper.md"
    assert (run(paper), run(paper), run(sales_file), run(tmp_path / "table.pdf")) == (0, 0, 2, 2)
    paper.write_text(paper.read_text(encoding="utf-8") + "\nAge matters.\n", encoding="utf-8")
    assert run(paper) == 2 and "Age matters" in paper.read_text(encoding="utf-8")
    assert run(paper, "--force") == 0


def test_names_stay_text_in_markdown_html_and_csv(sales, tmp_path):
    odd = ["<b>x</b>", "a|b", "*c* _d_", "[e](f)", "`g` &amp;", "h\\"]
    table = sales.with_columns(pl.col("district").replace(sales["district"].unique().sort().to_list(), odd))
    fit = fit_formula(table.rename({"age": "=1+1"}), terms="district + `=1+1`")
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(fit.to_markdown())
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} <= {"text", "hardbreak"}
    assert set(fit.coefficients) <= {"".join(child.content for child in children) for children in inline}
    assert "<b>" not in fit._repr_html_() and "&lt;b&gt;x" in fit._repr_html_()
    fit.save_table(tmp_path / "table.csv")
    assert pl.read_csv(tmp_path / "table.csv")["term"][-1] == "'=1+1"


def test_token_prices_are_pointed_out_and_can_be_screened(sales, caplog):
    table = sales.with_columns(sales["price"].scatter(range(12), 1))
    assert fit_formula(table, terms=TERMS).rows == 600 and "token price: 12" in caplog.text
    assert fit_formula(table, terms=TERMS, screen=True).set_aside == {"token price": 12}


def test_ranges_are_widened_as_far_as_later_sales_need():
    years = (pl.col("sale_date") - pl.date(2021, 1, 1)).dt.total_days() / 365
    sales = simulate(1500, seed=4).sales.with_columns(pl.col("price") * (0.1 * years).exp()).sort("sale_date")
    model = fit_formula(sales.head(1300), terms="log(area) + age + log(lot) + district").model
    held_out = model.evaluate()
    assert held_out["method"] == "later sales, held out" and held_out["coverage"] < 0.6
    assert 0.75 <= model.evaluate(sales.tail(200))["coverage"] <= 0.95


def test_selection_finds_the_true_terms_among_idle_ones_despite_wild_prices():
    random = np.random.default_rng(0)
    table = {f"idle{at}": random.lognormal(size=800) for at in range(20)}
    table |= {"area": random.lognormal(4.7, 0.5, 800), "age": random.uniform(0, 90, 800)}
    table |= {"zone": random.integers(0, 60, 800), "colour": random.integers(0, 12, 800)}
    logs = 0.7 * np.log(table["area"]) + ((table["age"] - 50) / 80) ** 2 + 0.005 * table["zone"]
    logs += random.normal(0, 0.05, 800) + 2.3 * (random.random(800) < 0.01)
    offered = candidates(Columns.of(table, list(table)[:-2], ["zone", "colour"]), [])
    assert as_terms(select(offered, logs, np.ones(800))) == "log(area) + age + age^2 | zone"


@pytest.mark.slow
def test_a_suggestion_is_measured_on_rows_that_it_did_not_see_and_can_be_run(cli, sales, tmp_path):
    found = suggest_formula(sales, fast=True)
    assert found.terms.startswith("log(price) ~ log(area) + ") and len(found.steps) <= 8
    assert found.model["log_mae"] < found.formula["log_mae"] < found.baseline["log_mae"] / 2
    ordered = sales.sort("sale_date")
    earlier = fit_formula(ordered.head(-found.rows), terms=found.terms, loss=found.loss)
    assert earlier.model.evaluate(ordered.tail(found.rows))["log_mae"] == pytest.approx(
        found.formula["log_mae"], rel=1e-4
    )

    sales.head(80).write_csv(tmp_path / "few.csv")
    ran = cli("formula", tmp_path / "few.csv", "--suggest")
    assert "the full model" in ran.out
    assert cli("formula", tmp_path / "few.csv", *shlex.split(ran.err.splitlines()[-1])).code == 0
