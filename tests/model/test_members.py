import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.sparse import random_array

from homeworth.formula import additive
from homeworth.model.ensemble.blend import blend_weights, nonnegative_weights
from homeworth.model.features.text import Vocabulary


def additive_problem(rows=300, columns=40):
    random = np.random.default_rng(0)
    design = random_array((rows, columns), density=0.2, rng=random, format="csr")
    kinds = (np.arange(columns) >= columns // 4).astype(int)
    target = design @ (random.normal(0, 2, columns) * (kinds == 0)) + 0.3 * random.standard_t(3, rows)
    return additive.Problem(design, target, random.uniform(0.5, 1, rows), np.arange(rows) % 3, kinds, 0.4)


def test_the_additive_solver_agrees_with_scipy_on_every_fold():
    problem, penalties = additive_problem(), np.array([0.5, 3.0])
    found = additive.solve(problem, penalties, 150)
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


def test_the_blend_gives_no_weight_to_a_member_that_does_not_help():
    random = np.random.default_rng(0)
    target, (one, other) = random.normal(size=3000), random.normal(0, 0.3, (2, 3000))
    weights = blend_weights(
        target[:, None] + np.column_stack([one, other, 2 * (one + other)]), target, np.ones(3000)
    )
    assert weights == pytest.approx([0.5, 0.5, 0], abs=0.05)
    assert weights[2] == 0


def test_a_harmful_photo_signal_gets_no_weight():
    useful, harmful = np.random.default_rng(0).normal(size=(2, 500))
    mix = nonnegative_weights(np.column_stack([useful, harmful]), 0.7 * useful - 0.2 * harmful, np.ones(500))
    assert mix == pytest.approx([0.7, 0], abs=0.05)


def test_quantities_are_read_however_they_are_spelled():
    titles = [f"Flat with {number % 4 + 1} bedrooms" for number in range(40)]
    words = Vocabulary.learn(pl.Series(titles), np.arange(40))
    spellings = [
        "Sunny 2BR",
        "Two-bedroom loft",
        "Piso 3 dormitorios",
        "Lisboa T1",
        "Cosy studio",
        "A view",
        None,
    ]
    found = words.read(pl.Series(spellings))[1][:, 1 + words.quantities.index("bedrooms")]
    np.testing.assert_array_equal(found, [2, 2, 3, 1, 0, np.nan, np.nan])


def test_a_word_that_only_one_host_uses_is_not_kept():
    titles = pl.Series(["zorblax garden flat"] * 10 + ["garden room"] * 5)
    words = Vocabulary.learn(titles, np.array([0] * 10 + [1, 2, 3, 4, 5]))
    assert "garden" in words.terms
    assert not any("zorb" in term for term in words.terms)
