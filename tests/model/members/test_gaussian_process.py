import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.gaussian_process import matern, solve
from homeworth.model.members.length_scales import learn_length_scales

KERNEL = Matern(length_scale=3**0.5, nu=1.5)  # ours has the root of three in its inverse length scales
NOISE = 0.2


def surface(rows, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(rows, 3))
    truth = np.sin(2 * points[:, 0]) + 0.5 * points[:, 0] * points[:, 1]
    return points, truth + random.normal(0, 0.3, rows)


def folded(target, groups=None):
    rows = np.arange(len(target))
    groups = rows if groups is None else groups
    return TrainingSet(None, target, groups, groups % 4, seed=0)


def exact(points, target, noise=NOISE):
    return GaussianProcessRegressor(KERNEL, alpha=noise, optimizer=None).fit(points, target)


def test_the_kernel_is_scikit_learns_matern():
    points, others = surface(30)[0], surface(20, seed=1)[0]
    assert matern(points, others, np.float64) == pytest.approx(KERNEL(points, others), abs=1e-9)
    assert matern(points, others) == pytest.approx(KERNEL(points, others), abs=1e-6)


def test_with_every_row_a_landmark_it_is_the_exact_process():
    (points, target), new = surface(200), surface(50, seed=1)[0]
    weights = solve(points, points, target, NOISE, folded(target))[0]
    assert matern(new, points) @ weights == pytest.approx(exact(points, target).predict(new), abs=0.02)


def test_a_rows_out_of_fold_value_is_that_of_an_exact_fit_without_its_fold():
    points, target = surface(200)
    training = folded(target)
    crossed = solve(points, points, target, NOISE, training)[1]
    for others, own in training.splits():
        expected = exact(points[others], target[others]).predict(points[own])
        assert crossed[own] == pytest.approx(expected, abs=0.02)


def test_the_rows_of_a_large_group_count_as_noisier_ones():
    (points, target), new = surface(200), surface(50, seed=1)[0]
    training = folded(target, np.maximum(np.arange(200), 80) - 80)
    assert training.weights[0] < training.weights[-1] / 2
    weights = solve(points, points, target, NOISE, training)[0]
    expected = exact(points, target, NOISE / training.weights**1.5).predict(new)
    assert matern(new, points) @ weights == pytest.approx(expected, abs=0.02)


def test_a_quarter_of_the_rows_as_landmarks_comes_close():
    (points, target), new = surface(800), surface(200, seed=1)[0]
    weights = solve(points, points[:200], target, NOISE, folded(target))[0]
    gaps = matern(new, points[:200]) @ weights - exact(points, target).predict(new)
    assert np.abs(gaps).mean() < 0.06 * target.std()


@pytest.mark.slow
def test_length_scales_pass_over_an_idle_column_and_keep_to_their_bound():
    points, target = surface(200)
    target, groups = (target / target.std()).astype(np.float32), np.arange(200)
    free, noise = learn_length_scales(points, target, groups, np.full(3, np.inf), seed=0)
    assert free[0] > free[1] > 2 * free[2]
    assert noise < 0.3
    bounded = learn_length_scales(points, target, groups, np.array([0.2, np.inf, np.inf]), seed=0)[0]
    assert bounded[0] < free[0] / 2
