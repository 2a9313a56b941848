"""Numbers on a common scale: logs where they are skewed, then standard deviations from the mean."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.numerics.terms import skew

REACH = 0.5  # standard deviations for which a trend is followed past the values seen
FARTHEST = 5.0  # so that one typing error among the training rows has no leverage


@dataclass(frozen=True)
class Scaler:
    """One entry for each column."""

    knee: Floats  # above about this value the scale is logarithmic; 0 for a plain scale
    mean: Floats
    deviation: Floats
    low: Floats  # the least and the greatest value seen, on the common scale
    high: Floats

    @staticmethod
    def learn(numbers: Floats) -> "Scaler":
        """Measure each column, passing over NaN."""
        entries = []
        for column in numbers.T:
            values = column[~np.isnan(column)].astype(np.float64)
            values, knee = values if len(values) else np.zeros(1), 0.0
            if values.min() >= 0 and len(np.unique(values)) > 5 and skew(values) > 0.5:
                positive = values[values > 0]
                knee = float(np.quantile(positive, 0.02 if len(positive) > 0.98 * len(values) else 0.3)) / 2
                values = np.arcsinh(values / knee)
            mean, deviation = values.mean(), values.std() or 1.0
            entries.append(
                (knee, mean, deviation, *(np.array([values.min(), values.max()]) - mean) / deviation)
            )
        return Scaler(*np.array(entries).T.copy())

    def unbounded(self, numbers: Floats) -> Floats:
        """The numbers on the common scale."""
        knee = self.knee[None]
        bent = np.where(knee > 0, np.arcsinh(numbers / np.where(knee > 0, knee, 1)), numbers)
        return (bent - self.mean) / self.deviation

    def inverse(self, scaled: Floats) -> Floats:
        """Numbers on the common scale, in their own units again."""
        bent = scaled * self.deviation + self.mean
        return np.where(self.knee > 0, self.knee * np.sinh(bent.clip(-80, 80)), bent).astype(np.float32)

    def __call__(self, numbers: Floats) -> Floats:
        """The same, held near the values seen."""
        low, high = np.maximum(self.low - REACH, -FARTHEST), np.minimum(self.high + REACH, FARTHEST)
        return self.unbounded(numbers).clip(low, high).astype(np.float32)
