"""A Gaussian process on what the formula leaves: smooth interplay between the facts, and with place."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.features.training_set import TrainingSet, robust_std

LANDMARKS = 1000
MOST_ROWS = 100_000
CHUNK = 2000
CLIP = 1.5  # typical misses; what lies past that is taken for noise


@dataclass(frozen=True)
class Metric:
    """How much a step along each input counts as distance, and the noise over the signal."""

    stretch: Floats
    noise: float


def _closeness(points: Floats, landmarks: Floats) -> Floats:
    """The Matérn 3/2 kernel."""
    apart = points @ (-2 * landmarks.T)
    apart += (points**2).sum(axis=1)[:, None]
    apart += (landmarks**2).sum(axis=1)[None]
    np.sqrt(np.maximum(apart, 0, out=apart), out=apart)
    fading = np.exp(-apart)
    apart += 1
    return np.multiply(apart, fading, out=apart)


@dataclass(frozen=True)
class Kernel:
    """A weighted sum of bumps around landmark rows."""

    stretch: Floats
    landmarks: Floats
    heights: Floats

    def predict(self, inputs: Floats) -> Floats:
        """The correction for each row."""
        points, landmarks = inputs * self.stretch.astype(np.float64), self.landmarks.astype(np.float64)
        parts = np.split(points, range(CHUNK // 8, len(points), CHUNK // 8))
        return np.concatenate([_closeness(part, landmarks) @ self.heights for part in parts])


def fit_kernel(
    inputs: Floats, residuals: Floats, training: TrainingSet, metric: Metric | None
) -> tuple[Kernel, Floats, Metric]:
    """Return the member, its out-of-fold values, and the metric (learned if not given)."""
    from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

    size = robust_std(residuals)
    residuals = np.clip(residuals, -CLIP * size, CLIP * size).astype(np.float32)
    if metric is None:
        from homeworth.model.members.length_scales import learn_metric

        metric = learn_metric(inputs, residuals / size, training.groups, training.seed)
    points = (inputs * metric.stretch).astype(np.float32)
    landmarks = points[training.sample(LANDMARKS)]
    eye = np.eye(len(landmarks))
    among = _closeness(landmarks.astype(np.float64), landmarks.astype(np.float64)) + 1e-3 * eye
    whiten = solve_triangular(cholesky(among, lower=True), eye, lower=True).T.astype(np.float32)

    used = np.zeros(len(training), bool)
    used[training.sample(MOST_ROWS)] = True
    roots, owns = (training.weights**0.75).astype(np.float32), [own for _, own in training.splits()]
    grams = np.zeros((len(owns), *eye.shape), np.float32)
    pulls = np.zeros((len(owns), len(eye)), np.float32)
    for fold, own in enumerate(owns):
        for part in np.array_split(own[used[own]], used[own].sum() // CHUNK + 1):
            features = _closeness(points[part], landmarks) @ whiten * roots[part, None]
            grams[fold] += features.T @ features
            pulls[fold] += (residuals[part] * roots[part]) @ features

    gram, pull = grams.sum(axis=0) + (metric.noise * eye).astype(np.float32), pulls.sum(axis=0)

    def heights(gram: Floats, pull: Floats) -> Floats:
        return whiten @ cho_solve(cho_factor(gram, check_finite=False), pull)

    out_of_fold = np.empty(len(training))
    for fold, own in enumerate(owns):
        without = heights(gram - grams[fold], pull - pulls[fold])
        for part in np.array_split(own, len(own) // CHUNK + 1):
            out_of_fold[part] = _closeness(points[part], landmarks) @ without
    return Kernel(metric.stretch, landmarks, heights(gram, pull).astype(np.float64)), out_of_fold, metric
