import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor
from sklearn.svm import SVR

from homeworth.errors import HomeworthError
from homeworth.model.svr import (
    SvrGrid,
    SvrSettings,
    cross_fit_svr,
    fit_svr,
    nested_svr,
    smoothers,
    tune_svr,
    tuning,
)

KERNELS = [("linear", 1), ("rbf", 1), ("poly", 2), ("poly", 4), ("poly", 8), ("poly", 16)]


def market(rows, width=12, seed=0):
    """Features on very different scales, and log prices that bend with a few hidden qualities."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(rows, 3))
    features = np.tanh(hidden @ random.normal(size=(3, width)) / 2) + 0.1 * random.normal(size=(rows, width))
    target = 12 + 0.3 * hidden[:, 0] + 0.3 * np.abs(hidden[:, 1]) + 0.1 * random.normal(size=rows)
    return (features * np.logspace(-2, 3, width) + 5).astype(np.float32), target


def reference(features, target, new, settings, weights=None):
    """scikit-learn's estimates, from features scaled as the manual says."""
    features = features.astype(float)
    scale = features.std(axis=0) * np.sqrt(features.shape[1] / settings.gamma)
    rows = [(given - features.mean(axis=0)) / scale for given in (features, new)]
    if settings.kernel == "poly":
        rows = [np.column_stack([given, np.ones(len(given))]) for given in rows]
        rows = [given / np.linalg.norm(given, axis=1, keepdims=True) for given in rows]
    machine = SVR(
        kernel=settings.kernel, degree=settings.degree, gamma=1, C=settings.C, epsilon=settings.epsilon
    )
    return machine.set_params(tol=1e-6).fit(rows[0], target, sample_weight=weights).predict(rows[1])


@pytest.mark.parametrize(("kernel", "degree"), KERNELS)
@pytest.mark.parametrize(("cost", "epsilon"), [(0.05, 0.1), (1, 0), (20, 0.05)])
def test_matches_scikit_learn(kernel, degree, cost, epsilon):
    features, target = market(251)
    weights = np.random.default_rng(1).uniform(0.2, 2, 201)
    settings = SvrSettings(kernel, degree, cost, epsilon, gamma=0.7)
    model = fit_svr(features[:201], target[:201], settings, weights=weights)
    expected = reference(features[:201], target[:201], features[201:], settings, weights)
    assert model.predict(features[201:]) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("rows", "width", "kernel"), [(1000, 40, "rbf"), (1000, 40, "linear"), (101, 300, "linear")]
)
def test_matches_scikit_learn_in_single_precision_and_on_wide_rows(rows, width, kernel):
    features, target = market(rows + 100, width)
    settings = SvrSettings(kernel, C=1, epsilon=0.05)
    model = fit_svr(features[:rows], target[:rows], settings)
    expected = reference(features[:rows], target[:rows], features[rows:], settings)
    assert model.converged
    assert np.abs(model.predict(features[rows:]) - expected).mean() < 2e-3


def test_settings_are_in_the_unit_of_the_target():
    features, target = market(150)
    dollars = np.exp(target - 7)
    settings = SvrSettings(C=100, epsilon=25)
    expected = reference(features, dollars, features, settings)
    assert fit_svr(features, dollars, settings).predict(features) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("rows", [150, 900])
@pytest.mark.parametrize(("kernel", "degree"), KERNELS)
def test_the_ends_of_c_give_the_median_and_a_close_fit(rows, kernel, degree):
    features, target = market(rows)
    flat = fit_svr(features, target, SvrSettings(kernel, degree, 1e-10, 0)).predict(features)
    assert flat == pytest.approx(np.median(target), abs=0.01)
    loose, close = (
        np.abs(fit_svr(features, target, SvrSettings(kernel, degree, cost, 0)).predict(features) - target)
        for cost in (1, 1e10)
    )
    assert close.mean() <= loose.mean() + 1e-4


def test_a_linear_kernel_with_a_vast_c_is_median_regression():
    features, target = market(300)
    model = fit_svr(features, target, SvrSettings("linear", C=1e10, epsilon=0))
    expected = QuantileRegressor(alpha=0).fit(features, target).predict(features)
    assert model.predict(features) == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_landmarks_come_close_to_the_exact_kernel(monkeypatch, kernel):
    features, target = market(1500, 320)
    settings = SvrSettings(kernel, C=0.5, epsilon=0.05)
    exact = fit_svr(features[:1200], target[:1200], settings).predict(features[1200:])
    monkeypatch.setattr(smoothers, "EXACT_ROWS", 1000)
    monkeypatch.setattr(smoothers, "LANDMARKS", 300)
    model, again = (fit_svr(features[:1200], target[:1200], settings, seed=3) for _ in range(2))
    estimates = model.predict(features[1200:])
    assert len(model.support) <= 300
    assert np.abs(estimates - target[1200:]).mean() < 1.03 * np.abs(exact - target[1200:]).mean()
    assert np.array_equal(estimates, again.predict(features[1200:]))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_out_of_fold_estimates_are_those_of_a_fit_without_the_fold(kernel):
    features, target = market(240)
    folds = np.arange(240) % 4
    settings = SvrSettings(kernel, C=2, epsilon=0.03)
    model, out_of_fold = cross_fit_svr(features, target, folds, settings)
    alone = fit_svr(features, target, settings)
    assert model.predict(features) == pytest.approx(alone.predict(features), abs=1e-3)
    without = fit_svr(features, target, settings, weights=folds != 2)
    assert out_of_fold[folds == 2] == pytest.approx(without.predict(features[folds == 2]), abs=1e-3)
    _, misled = cross_fit_svr(features, target + 3 * (folds == 2), folds, settings)
    assert misled[folds == 2] == pytest.approx(out_of_fold[folds == 2], abs=1e-3)


def test_tuning_reports_the_errors_that_separate_fits_give():
    features, target = market(300)
    folds, weights = np.arange(300) % 3, np.linspace(0.5, 2, 300)
    grid = SvrGrid(C=(1e10, 1e-10, 1), epsilon=(0, 0.1), gamma=(0.3,))
    tuned = tune_svr(features, target, folds, weights=weights, grid=grid)
    assert len(tuned.errors) == 6
    assert tuned.settings.C == 1
    for settings, error in tuned.errors.items():
        _, out_of_fold = cross_fit_svr(features, target, folds, settings, weights=weights)
        expected = np.average(np.abs(out_of_fold - target), weights=weights)
        assert error == pytest.approx(expected, rel=0.02 if settings.C <= 1 else 0.15)


def test_the_default_grid_suits_any_unit_and_a_sample_serves_for_the_search(monkeypatch):
    monkeypatch.setattr(tuning, "_SEARCH_ROWS", 200)
    features, target = market(500)
    folds = np.arange(500) % 5
    tuned, scaled = (tune_svr(features, target * unit, folds) for unit in (1, 1e6))
    assert np.abs(tuned.out_of_fold - target).mean() < 0.5 * np.abs(target - np.median(target)).mean()
    assert scaled.out_of_fold / 1e6 == pytest.approx(tuned.out_of_fold, abs=1e-3)


def test_features_that_tell_nothing_give_all_but_a_constant():
    random = np.random.default_rng(0)
    features, target = random.normal(size=(600, 50)), random.normal(size=600)
    tuned = tune_svr(features, target, np.arange(600) % 5)
    assert np.abs(tuned.out_of_fold - target).mean() < 1.01 * np.abs(target - np.median(target)).mean()


@pytest.mark.parametrize(("kernel", "degree"), KERNELS[:3])
def test_rows_or_targets_that_are_all_alike(kernel, degree):
    features, target = market(21)
    settings = SvrSettings(kernel, degree, epsilon=0)
    assert fit_svr(features, np.full(21, 7.0), settings).predict(features) == pytest.approx(7)
    assert fit_svr(features[:1], target[:1], settings).predict(features) == pytest.approx(target[0])
    alike = fit_svr(np.ones((21, 12)), target, settings)
    assert alike.predict(features) == pytest.approx(np.median(target), abs=1e-3)


def test_an_estimate_does_not_depend_on_its_batch():
    features, target = market(100)
    model = fit_svr(features, target, SvrSettings())
    many = np.tile(features, (25, 1))
    many[5] = np.nan
    estimates = model.predict(many)
    assert np.isnan(estimates).nonzero()[0].tolist() == [5]
    assert estimates[2407] == pytest.approx(model.predict(features[7:8])[0], rel=1e-12)
    assert model.predict(features[:0]).shape == (0,)


def test_a_model_is_plain_data_and_needs_only_numpy():
    model = fit_svr(*market(30), SvrSettings())
    kinds = {type(getattr(model, field.name)) for field in dataclasses.fields(model)}
    assert kinds <= {np.ndarray, float, int, bool, list, SvrSettings}
    code = "import sys, homeworth.model.svr; sys.exit(bool({'scipy', 'sklearn', 'jax'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "wrong", [{"C": 0}, {"C": np.nan}, {"epsilon": -1}, {"kernel": "tree"}, {"degree": 0}, {"gamma": 0}]
)
def test_bad_settings_are_refused(wrong):
    with pytest.raises(HomeworthError, match=f"(?i){next(iter(wrong))}"):
        SvrSettings(**wrong)


def test_bad_rows_are_refused():
    features, target = market(20)
    with pytest.raises(HomeworthError, match="finite"):
        fit_svr(features, np.r_[np.nan, target[1:]], SvrSettings())
    with pytest.raises(HomeworthError, match="one target"):
        fit_svr(features, target[1:], SvrSettings())
    with pytest.raises(HomeworthError, match="2 folds"):
        tune_svr(features, target, np.zeros(20, int))
    with pytest.raises(HomeworthError, match="12 features"):
        fit_svr(features, target, SvrSettings()).predict(features[:, :5])


def test_nested_estimates_are_those_of_tuning_without_the_fold():
    features, target = market(120)
    folds = np.arange(120) % 4
    grid = SvrGrid(C=(0.01, 0.3, 1, 100), epsilon=(0, 0.2), gamma=(1,))
    estimates, chosen = nested_svr(features, target, folds, grid=grid)
    for fold in range(4):
        tuned = tune_svr(features, target, folds, weights=folds != fold, grid=grid)
        assert chosen[fold] == tuned.settings
        assert estimates[folds == fold] == pytest.approx(tuned.out_of_fold[folds == fold], abs=1e-3)
    misled, _ = nested_svr(features, np.where(folds == 0, target[::-1], target), folds, grid=grid)
    assert misled[folds == 0] == pytest.approx(estimates[folds == 0], abs=1e-3)


def test_the_best_few_settings_become_one_regressor_that_is_their_mean():
    features, target = market(240)[:2]
    folds = np.arange(len(target)) % 4
    tuned = tune_svr(features, target, folds, average=3)
    best = sorted(tuned.errors, key=tuned.errors.get)[:3]
    assert [tuned.settings, *tuned.model.runners_up] == best
    apart = [cross_fit_svr(features, target, folds, settings) for settings in best]
    new = features[:20] + 0.3
    expected = np.mean([model.predict(new) for model, _ in apart], axis=0)
    np.testing.assert_allclose(tuned.model.predict(new), expected, atol=1e-3)
    np.testing.assert_allclose(tuned.out_of_fold, np.mean([own for _, own in apart], axis=0), atol=1e-3)
    with pytest.raises(HomeworthError, match="same kernel"):
        cross_fit_svr(features, target, folds, [SvrSettings(), SvrSettings(gamma=2)])
