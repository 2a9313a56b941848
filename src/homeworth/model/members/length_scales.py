"""Learning the Gaussian process's distances, by gradients of its likelihood on batches of rows."""

import jax
import jax.numpy as jnp
import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.devices import on_processor

BATCH = 512
STEPS = 60
RATE = 0.1
PRIOR = 0.5  # how firmly the logs are held to their first values


def _covariance(logs: jax.Array, inputs: jax.Array, groups: jax.Array) -> jax.Array:
    """Signal, plus what the rows of one group share, plus noise."""
    points = inputs * jnp.exp(logs[None, 3:])
    squares = (points**2).sum(axis=1)
    apart = jnp.sqrt(jnp.maximum(squares[:, None] + squares[None] - 2 * points @ points.T, 0) + 1e-6)
    signal, shared, noise = jnp.exp(logs[:3])
    together = groups[:, None] == groups[None]
    return signal * (1 + apart) * jnp.exp(-apart) + shared * together + (noise + 0.02) * jnp.eye(len(inputs))


@jax.jit
def _gradient(logs: jax.Array, inputs: jax.Array, residuals: jax.Array, groups: jax.Array) -> jax.Array:
    covariance, pull_back = jax.vjp(lambda logs: _covariance(logs, inputs, groups), logs)
    root = jax.scipy.linalg.solve_triangular(
        jnp.linalg.cholesky(covariance), jnp.eye(len(residuals)), lower=True
    )
    inverse = root.T @ root
    weights = inverse @ residuals
    return pull_back((inverse - jnp.outer(weights, weights)) / 2)[0]


@on_processor()
def learn_length_scales(
    inputs: Floats, residuals: Floats, groups: Ints, steepest: Floats, seed: int
) -> tuple[Floats, float]:
    """Return the inverse length scales, and the noise over the signal.

    `steepest` bounds the signal's deviation over each length scale. Half of the batches are rows near one
    another, to show the short distances of a large table.
    """
    random = np.random.default_rng(seed)
    pool = random.permutation(len(residuals))[:20_000]
    inputs, residuals, groups = (
        inputs[pool].astype(np.float32),
        residuals[pool],
        groups[pool].astype(np.int32),
    )
    first = np.log([0.3, 0.2, 0.5, *np.full(inputs.shape[1], inputs.shape[1] ** -0.5)])
    logs, mean, square = first, 0.0, 0.0
    for step in range(1, STEPS + 1):
        order = random.random(len(residuals))
        if step % 2:
            points = inputs * np.exp(logs[3:]).astype(np.float32)
            order = ((points - points[random.integers(len(points))]) ** 2).sum(axis=1) * order
        batch = np.argsort(order)[:BATCH]
        gradient = np.asarray(
            _gradient(logs.astype(np.float32), inputs[batch], residuals[batch], groups[batch])
        )
        gradient = np.nan_to_num(gradient) + PRIOR * (logs - first) * len(batch) / len(residuals)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * gradient**2
        stride = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-6)
        logs = logs - 2 * RATE * (1 - step / (STEPS + 5)) * stride
        logs[3:] = np.minimum(logs[3:], np.log(steepest) - logs[0] / 2)
    signal, shared, noise = np.exp(logs[:3])
    return np.exp(logs[3:]).astype(np.float32), float((shared + noise + 0.02) / signal)
