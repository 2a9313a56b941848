import numpy as np
import pytest

from homeworth.model.ensemble.blend import blend_weights
from homeworth.numerics.regression import nonnegative_mix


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
    mix = nonnegative_mix(np.column_stack([useful, harmful]), 0.7 * useful - 0.2 * harmful, np.ones(500), 1)
    assert mix == pytest.approx([0.7, 0], abs=0.05)
