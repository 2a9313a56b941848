import numpy as np
import polars as pl
import pytest

from homeworth.numerics.regression import regress
from homeworth.numerics.robust import level_means, rank_correlation, robust_std, shrunken_mean
from homeworth.numerics.terms import learn_term


def problem(seed, rows=60):
    random = np.random.default_rng(seed)
    design = random.normal(size=(rows, 3))
    return design, design @ [1, -2, 0.5] + random.normal(0, 0.3, rows), random.uniform(0.2, 2, rows)


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_coefficients_are_scikit_learns(seed, nonnegative):
    from sklearn.linear_model import Ridge

    design, target, weights = problem(seed)
    theirs = Ridge(5, fit_intercept=False, positive=nonnegative, tol=1e-10).fit(design, target, weights)
    ours = regress(design, target, 5, weights, nonnegative=nonnegative)
    assert ours.coefficients == pytest.approx(theirs.coef_, abs=1e-5)


def test_a_left_out_residual_is_that_of_a_fit_without_the_row():
    design, target, weights = problem(0)
    left_out = regress(design, target, 2, weights).left_out
    for row in range(0, 60, 7):
        others = np.arange(60) != row
        without = regress(design[others], target[others], 2, weights[others]).coefficients
        assert left_out[row] == pytest.approx(target[row] - design[row] @ without)


def test_hubers_loss_passes_over_wild_targets_and_a_firm_prior_holds():
    design, target, _ = problem(1, 300)
    target[:15] += 50 * design[:15, 0]
    assert regress(design, target).coefficients[0] > 2
    assert regress(design, target, huber=1).coefficients == pytest.approx([1, -2, 0.5], abs=0.1)
    assert regress(design, target, 1e9, prior=np.ones(3)).coefficients == pytest.approx(1, abs=1e-4)


def test_the_robust_deviation_is_the_normal_one_despite_outliers():
    values = np.random.default_rng(0).normal(5, 2, 5000)
    values[:50] = 60
    assert robust_std(values) == pytest.approx(2, rel=0.05)
    assert robust_std(np.ones(5)) > 0


def test_a_levels_mean_is_the_shrunken_mean_of_its_rows():
    _, values, weights = problem(2)
    codes = np.arange(60) % 4
    members = weights * (codes == np.arange(5)[:, None])
    assert level_means(codes, values, 5, 3, weights) == pytest.approx(shrunken_mean(values, members, 3))
    assert shrunken_mean(np.array([4.0, 8.0]), np.ones(2), 2) == 3


def test_the_rank_correlation_is_scipys():
    from scipy.stats import spearmanr

    design, target, _ = problem(3)
    tied = design[:, 1].round()
    tied[:4] = np.nan
    assert rank_correlation(tied, target) == pytest.approx(spearmanr(tied[4:], target[4:]).statistic)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.random.default_rng(0).lognormal(5, 0.5, 200), np.log),  # an area
        (np.arange(1.0, 201), np.asarray),  # an age
        (np.random.default_rng(0).poisson(1, 200) * 1.0, np.asarray),  # a count
    ],
)
def test_only_a_size_enters_by_its_logarithm(values, scale):
    cells = pl.Series(values)
    [slope] = learn_term(cells, 0, 5).columns(cells).T
    assert np.corrcoef(slope, scale(values))[0, 1] == pytest.approx(1)


def test_a_blank_and_a_zero_size_each_get_a_flag_and_no_slope():
    sizes = np.random.default_rng(0).lognormal(5, 0.5, 200).tolist()
    term = learn_term(pl.Series([None, 0.0, *sizes]), 0, 5)
    blank, zero, usual = term.columns(pl.Series([None, 0.0, np.median(sizes)]))
    assert blank[0] == zero[0] == pytest.approx(usual[0], abs=0.02)
    assert (blank[1:] > usual[1:]).tolist() == [True, False]
    assert (zero[1:] > usual[1:]).tolist() == [False, True]


def test_common_levels_and_items_get_a_column_and_others_none():
    levels = learn_term(pl.Series([*"aaaabbbc", None]), 0, 5)
    assert levels.columns(pl.Series(["b", "c", None, "a"])).tolist() == [[0, 1], [0, 0], [0, 0], [1, 0]]
    items = learn_term(pl.Series([["a", "b"]] * 3 + [["a", "c"], None]), 0, 5)
    assert items.columns(pl.Series([[], ["b", "a"]])).tolist() == [[0, 0], [1, 1]]
