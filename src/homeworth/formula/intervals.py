"""The coefficients' covariance: a sandwich that lets some prices be noisier than others.

A plain sandwich reads each row's noise off its own error, which fails where a few rows decide a
coefficient: their errors are fitted away. Such rows borrow from a model of the noise instead, in which its
size follows the price and the formula's own terms. With many rows to a coefficient, the result is the usual
one: HC3 for least squares, Huber's for his loss, and Powell's kernel estimate for absolute errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from homeworth.arrays import Floats, Mask
from homeworth.formula.losses import Loss
from homeworth.formula.slopes import Frame

WIDE = 0.25  # an interval that reaches further than this share of its value, on either side
NARROWING = 0.4  # of the kernel: a wider one flattens the density, and with few rows the intervals over-cover


@dataclass(frozen=True)
class Spread:
    covariance: Floats
    freedom: float  # of Student's t
    rows: int

    def margin(self, gradient: Floats, level: float) -> float:
        """Half the interval's width, for a combination of the coefficients."""
        used = np.flatnonzero(gradient)
        variance = gradient[used] @ self.covariance[np.ix_(used, used)] @ gradient[used]
        return float(stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(np.maximum(variance, 0)))

    def rows_to_halve(self, level: float) -> int:
        """Four times the rows, or a little fewer where they are so few that the noise is in doubt."""
        now, later = stdtrit([self.freedom, self.freedom + 3 * self.rows], (1 + level) / 2)
        return int(float(f"{max(4 * (later / now) ** 2, 2) * self.rows:.2g}"))


def spread_of(frame: Frame, errors: Floats, fitted: Floats, loss: Loss) -> Spread | None:
    """None where no row is left over to show the noise. `fitted` is in the unit of `errors`."""
    rows = len(errors)
    if rows <= frame.rank or not frame.rank:
        return None
    leverage = frame.leverage()
    # The absolute loss fits as many rows exactly as it has coefficients. Those say nothing about the noise.
    telling = leverage < 1 - 1e-8
    if loss.kinked:
        telling &= np.abs(errors) > 1e-6 * np.abs(errors).mean()
    if not telling.any() or not errors[telling].any():
        return Spread(np.zeros((len(frame.outer),) * 2), rows - frame.rank, rows)
    if not loss.kinked:
        errors = errors / np.sqrt(np.maximum(1 - leverage, 1e-8))
    noise = _noise(frame, errors, fitted, telling)
    bend: Floats
    pull: Floats
    if loss.kinked:
        density, freedom = _density(errors / noise, leverage, telling)
        bend, pull = 2 * density / noise, np.ones(rows)
    else:
        bend, pull = _bend_and_pull(errors, noise, leverage, telling, loss.threshold)
        freedom = rows - frame.rank
    response = np.linalg.solve(frame.gram(bend), frame.outer.T)
    return Spread(response.T @ frame.gram(pull) @ response, freedom, rows)


def _noise(frame: Frame, errors: Floats, fitted: Floats, telling: Mask) -> Floats:
    """Each row's noise, up to a common factor. With few rows, it stays near a fixed share of the price."""
    size = np.log(np.maximum(np.abs(fitted), 0.2 * np.median(np.abs(fitted)) or 1.0))
    size -= size[telling].mean()
    seen = np.abs(errors[telling])
    seen = np.log(seen + 0.1 * seen.mean())
    prior = 8.0  # the variance of a log error, over that of the power among markets
    power = (size[telling] @ seen + prior) / (size[telling] @ size[telling] + prior)
    noise = np.clip(power, 0, 1.5) * size
    rest = np.zeros(len(errors))
    rest[telling] = seen - seen.mean() - noise[telling]
    trend = frame.slopes.back(rest, len(frame.inner)) @ frame.inner / (len(errors) + prior * frame.rank)
    return np.exp(noise + np.clip(frame.slopes.times(frame.inner @ trend), -1.5, 1.5))


def _borrowed(leverage: Floats, telling: Mask, enough: float) -> Floats:
    """How far each row leans on the model of the noise: half, where `enough` rows share its coefficient."""
    return np.where(telling, enough * leverage / (1 - leverage + enough * leverage), 1.0)


def _density(errors: Floats, leverage: Floats, telling: Mask) -> tuple[Floats, float]:
    """Each row's density of errors at zero, by a normal kernel that narrows at Hall and Sheather's rate."""
    seen = errors[telling]
    share = min(0.97 * len(seen) ** (-1 / 3), 0.45)
    width = (np.median(np.abs(seen)) / ndtri(0.75)) * ndtri(0.5 + share) * NARROWING
    own = np.exp(-((errors / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    borrowed = _borrowed(leverage, telling, 30)
    return (1 - borrowed) * own + borrowed * own[telling].mean(), len(seen)


def _bend_and_pull(
    errors: Floats, noise: Floats, leverage: Floats, telling: Mask, threshold: float
) -> tuple[Floats, Floats]:
    """The loss's second derivative on each row, and the square of its first."""
    own_bend = np.abs(errors) <= threshold
    own_pull = np.minimum(np.abs(errors), threshold) ** 2 / np.maximum(1 - leverage, 1e-8)
    sizes = np.sort(np.abs(errors / noise)[telling])
    inside = np.searchsorted(sizes, threshold / noise, side="right")
    pull = np.concatenate([[0], np.cumsum(sizes**2)])[inside] * noise**2
    if np.isfinite(threshold):
        pull += (len(sizes) - inside) * threshold**2
    borrowed = _borrowed(leverage, telling, 10)
    return (
        (1 - borrowed) * own_bend + borrowed * np.maximum(inside, 1) / len(sizes),
        (1 - borrowed) * own_pull + borrowed * pull / len(sizes),
    )
