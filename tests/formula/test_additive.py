from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import random_array

from homeworth.formula import additive


def additive_problem(rows=300, columns=40):
    random = np.random.default_rng(0)
    design = random_array((rows, columns), density=0.2, rng=random, format="csr")
    kinds = (np.arange(columns) >= columns // 4).astype(int)
    target = design @ (random.normal(0, 2, columns) * (kinds == 0)) + 0.3 * random.standard_t(3, rows)
    return additive.AdditiveProblem(
        design, target, random.uniform(0.5, 1, rows), np.arange(rows) % 3, kinds, 0.4
    )


def test_the_additive_solver_agrees_with_scipy_on_every_fold(monkeypatch):
    problem, penalties = additive_problem(), np.array([0.5, 3.0])
    usual = additive.solve(problem, penalties, 150)
    monkeypatch.setattr(additive, "TOLERANCE", 0)
    found = additive.solve(problem, penalties, 150)
    assert (problem.design @ (usual - found)).std() < 0.01
    for fold in range(4):

        def loss(coefficients, weights=problem.weights * (problem.folds != fold)):
            misses = np.abs(problem.target - problem.design @ coefficients)
            huber = np.where(misses < 0.4, misses**2 / 2, 0.4 * (misses - 0.2))
            return weights @ huber + penalties[problem.kinds] @ coefficients**2 / 2

        assert found[:, fold] == pytest.approx(minimize(loss, np.zeros(40), tol=1e-9).x, abs=2e-3)


def test_tuning_shrinks_the_columns_that_say_nothing():
    useful, idle = additive.tune(additive_problem(), np.array([2.0, 2.0]), np.ones(40), 6)
    assert useful < 0.5
    assert idle > 8


def test_the_fits_are_the_same_however_many_cores_share_them(monkeypatch):
    problem, penalties = replace(additive_problem(), folds=np.arange(300) % 9), np.array([0.5, 3.0])
    alone = additive.solve(problem, penalties, 30)
    monkeypatch.setattr(additive, "SHARED_FROM", 0)
    monkeypatch.setattr(additive, "cores", lambda: 2)
    assert np.array_equal(additive.solve(problem, penalties, 30), alone)
