import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from homeworth.model.members.length_scales import likelihood_gradient


def test_the_gradient_agrees_with_differences_of_the_likelihood():
    random = np.random.default_rng(0)
    inputs, residuals, groups = random.normal(size=(40, 3)), random.normal(size=40), np.arange(40) // 3

    def surprise(logs):
        (signal, shared, noise), points = np.exp(logs[:3]), inputs * np.exp(logs[3:])
        apart = np.sqrt(cdist(points, points, "sqeuclidean") + 1e-6)
        covariance = signal * (1 + apart) * np.exp(-apart) + shared * np.equal.outer(groups, groups)
        return -multivariate_normal(cov=covariance + (noise + 0.02) * np.eye(40)).logpdf(residuals)

    logs = random.normal(-0.5, 0.5, 6)
    found = likelihood_gradient(logs, inputs, residuals, groups)
    assert found == pytest.approx(approx_fprime(logs, surprise, 1e-7), abs=1e-4)
