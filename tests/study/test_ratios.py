import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import homeworth
from homeworth.study.ratios import STANDARD, bands, members, ratio_figures, ratio_study, standing


def draw(random, rows, slope=0.95):
    worth = random.lognormal(12, 0.4, rows)
    estimate = np.exp(12) * (worth / np.exp(12)) ** slope * random.lognormal(0, 0.08, rows)
    return estimate, worth * random.lognormal(0, 0.08, rows)


@pytest.mark.parametrize(
    ("table", "cod", "prd", "prb"),
    [
        ("1_1", 29.8, "0.98", 0.232),
        ("1_4", 14.5, "0.98", 0.135),
        ("d_1", 7.5, "1.027", -0.12),
        ("d_2", 7.8, "1.056", -0.011),
    ],
)
def test_the_standards_worked_tables(shared, cli, table, cod, prd, prb):
    path = shared / "iaao" / f"table_{table}.csv"
    found = json.loads(cli("ratios", path, "--estimate", "estimate", "--price", "sale_price", "--json").out)
    assert round(found["cod"], 1) == cod
    assert f"{found['prd']:.{len(prd) - 2}f}" == prd
    assert round(found["prb"], 3) == prb


def test_figures_worked_by_hand():
    price = np.array([100, 100, 200, 200, 400.0])
    found = ratio_figures(price * [1.2, 1.1, 1.0, 0.9, 0.8], price)
    assert found["median_ratio"] == 1
    assert found["cod"] == pytest.approx(12)
    assert found["prd"] == pytest.approx(1 / 0.93)


def test_prb_and_its_interval_match_statsmodels():
    import statsmodels.api as sm

    estimate, price = draw(np.random.default_rng(0), 60)
    median = np.median(estimate / price)
    value = sm.add_constant(np.log2((estimate / median + price) / 2))
    line = sm.OLS((estimate / price - median) / median, value).fit()
    found = ratio_figures(estimate, price)
    assert found["prb"] == pytest.approx(line.params[1])
    assert found["intervals"]["prb"] == pytest.approx(line.conf_int()[1])


@pytest.mark.parametrize("rows", [25, 300])
def test_intervals_hold_the_true_figure_about_95_times_in_100(rows):
    random = np.random.default_rng(1)
    truth = ratio_figures(*draw(random, 400_000))
    studies = [ratio_figures(*draw(random, rows))["intervals"] for _ in range(600)]
    for name in STANDARD:
        held = np.mean([each[name][0] <= truth[name] <= each[name][1] for each in studies])
        assert 0.91 < held < 0.985, name


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from("aA2")), min_size=1),
    st.randoms(),
)
def test_row_order_changes_nothing_and_the_result_is_strict_json(rows, random):
    def study(rows):
        estimate, price, groups = zip(*rows, strict=True)
        return ratio_study(np.array(estimate) * 0.37, np.array(price) * 0.41, groups)

    first, second = study(rows), study(random.sample(rows, len(rows)))
    assert json.dumps(first, allow_nan=False) == json.dumps(second)
    assert sum(each["rows"] for each in first["deciles"]) == len(rows)


def test_equal_prices_share_a_decile_and_groups_are_in_natural_order():
    assert [rows.tolist() for rows in bands(np.array([5, 1, 1, 1.0]), 4).values()] == [[1, 2, 3], [0]]
    assert list(members(["ward 10", None, "ward 2"])) == ["ward 2", "ward 10", "(blank)"]


def test_a_breach_that_chance_could_explain_is_not_called_clear():
    def lies(value, interval):
        return standing("cod", {"cod": value, "intervals": {"cod": interval}})

    assert lies(10, [8, 16]) == "inside"
    assert lies(16, [14, 18]) == "above, but not clearly"
    assert lies(20, [18, 22]) == "above"


def test_small_groups_and_unusable_rows_are_named_and_nothing_is_trimmed(cli, tmp_path):
    estimate, price = draw(np.random.default_rng(2), 80)
    price[5] = 10
    cells = [f"${each:,.0f}" for each in price]
    table = pl.DataFrame(
        {"AV": [None, *estimate[1:]], "Sold": [*cells[:-1], "0"], "ward": ["b"] * 4 + ["a"] * 76}
    )
    table.write_csv(tmp_path / "roll.csv")
    found = homeworth.ratios(tmp_path / "roll.csv", estimate="av", price="Sold", by="ward")
    assert found["left_out"] == {"no price": 1, "no estimate": 1}
    assert (found["rows"], found["without_extremes"]["rows"]) == (78, 77)
    assert found["cod"] > 1000 > 15 > found["without_extremes"]["cod"]
    assert [(each["group"], each["cod"] is None) for each in found["groups"]] == [("a", False), ("b", True)]
    said = cli("ratios", tmp_path / "roll.csv", "--estimate", "AV", "--price", "Sold", "--by", "ward").out
    assert "too few sales: at least 5" in said and "not a finding of compliance" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--price", "cost"], "no column 'cost'"), (["--price", "estimate"], "both name"), ([], "No row")],
)
def test_mistakes_get_a_message(cli, tmp_path, options, message):
    (tmp_path / "roll.csv").write_text("estimate,price\n100,0\n200,0\n")
    ran = cli("ratios", tmp_path / "roll.csv", *options)
    assert ran.code == 2 and message in ran.err
