import numpy as np
import pytest

from homeworth.study.errors import error_figures, range_figures
from homeworth.study.folds import group_folds, group_weights, later_sales, link_groups, sample_groups


def test_links_pass_through_other_rows():
    hosts = ["a", "a", None, None, "b", None]
    photos = [[], ["x"], ["x", "y"], ["y"], [], []]
    assert link_groups(hosts, photos).tolist() == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_groups_whole_and_are_balanced(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(300), random.geometric(0.5, 300))
    folds = group_folds(groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in range(300))
    assert np.ptp(np.bincount(folds)) <= 1


def test_there_are_no_more_folds_than_groups():
    assert sorted(set(group_folds(np.array([4, 4, 9, 7]), 5))) == [0, 1, 2]


def test_a_large_host_does_not_get_a_vote_a_listing():
    weights = group_weights(np.array([0] * 100 + [1]))
    assert weights[:100].sum() == pytest.approx(10)
    assert weights[100] == 1


def test_a_sample_has_whole_groups_and_passes_a_giant():
    groups = np.concatenate([np.zeros(500, int), np.repeat(np.arange(1, 251), 2)])
    chosen = sample_groups(groups, 100)
    assert chosen.sum() == 100
    assert not np.isin(groups[~chosen], groups[chosen]).any()


def test_later_sales_are_the_latest():
    dates = np.random.default_rng(0).permutation(100).astype(float)
    assert sorted(dates[later_sales(dates, np.arange(100), 0.2)]) == list(range(80, 100))


def test_no_later_sales_where_dates_cannot_split():
    assert later_sales(np.ones(100), np.arange(100), 0.2) is None
    assert later_sales(np.arange(100.0), np.arange(100) % 5, 0.2) is None


def test_error_figures_by_hand():
    estimate, price = np.array([110.0, 180, 400]), np.array([100.0, 200, 200])
    assert error_figures(estimate, price) == pytest.approx(
        {"mae": 230 / 3, "mdape": 0.1, "log_mae": np.log(1.1 / 0.9 * 2) / 3, "side_of_mean": 1}
        | {"ppe10": 2 / 3, "ppe20": 2 / 3, "bias": 0.1}
    )
    assert range_figures(estimate, estimate * 0.8, estimate * 1.2, price) == pytest.approx(
        {"coverage": 2 / 3, "width": 0.4}
    )
