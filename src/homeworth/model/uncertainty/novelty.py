"""Rows that are far from anything seen. Their ranges widen, or they are declined, and a note says why."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.scaling import Scaler
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.comparables import Comparables

MARGIN = 0.75  # standard deviations past nearly all values seen, at which a number is odd
ABSURD = 3.0  # and how many more, at which it is treated as not given
COMPANIONS = 12  # numbers that are checked against one another
DOUBT = 0.4  # the share of an odd number's price effect that is added to the spread
ANOTHER_CITY = 30.0  # km
SQUARE_FEET = 10.764  # in a square metre
LARGEST_IN_METRES = 450  # a main area that is usually larger is in square feet
UNIT_ODDS = 50.0  # how much likelier an area must be in the other unit
WRONG_AREA = 0.45  # the least spread to add, in z-scores, for an area that is impossible or in the other unit


@dataclass(frozen=True)
class OddNumbers:
    """What is wrong with some rows' numbers."""

    doubt: Floats  # the spread to add
    culprit: Ints  # the number most to blame
    unusable: Mask  # impossible, or too absurd to use
    other_unit: Floats  # 1 where an area looks like square metres for feet, -1 for the reverse

    def to_blame(self, spread: Floats) -> Mask:
        """The culprits of the rows whose spread they widen much."""
        blamed = np.zeros_like(self.unusable)
        rows = np.flatnonzero((self.doubt > 0.4 * spread) & (self.culprit < blamed.shape[1]))
        blamed[rows, self.culprit[rows]] = True
        return blamed


@dataclass(frozen=True)
class NumberNovelty:
    """Finds a number that is out of range, or out of keeping with the row's other numbers."""

    low: Floats
    high: Floats
    weight: Floats  # what each number alone says about the price
    companions: Ints
    covariance: Floats
    tolerance: Floats

    @staticmethod
    def learn(encoder: FeatureEncoder, training: TrainingSet, scaler: Scaler) -> "NumberNovelty":
        """Only the user's own numbers are checked, not dates or what was read from text."""
        scaled = np.nan_to_num(scaler.unbounded(training.inputs.numbers))[:, : len(encoder.numbers)]
        bounded = scaled.clip(-4, 4)
        weight = np.abs((training.target - training.target.mean()) @ bounded) / ((bounded**2).sum(axis=0) + 1)
        weight = np.minimum(weight, 1) * np.array(
            [name not in encoder.dates for name in encoder.numbers], bool
        )
        low, high = np.quantile(scaled, [0.001, 0.999], axis=0).reshape(2, -1)
        varied = np.array([len(np.unique(column)) > 5 for column in scaled.T], bool)
        low = np.where(varied, low, scaled.min(axis=0))
        high = np.where(varied, high, scaled.max(axis=0))
        margin = MARGIN + 4 / len(training) ** 0.5
        fit = (
            varied & (np.isnan(training.inputs.numbers[:, : len(varied)]).mean(axis=0) < 0.05) & (weight > 0)
        )
        sized = np.array([name in encoder.sizes for name in encoder.numbers], bool)
        companions = np.argsort(-(weight + sized) * fit, kind="stable")[
            : min(COMPANIONS, fit.sum(), len(training) // 20)
        ]
        among = bounded[:, companions]
        covariance = among.T @ among / len(among) + 0.05 * np.eye(len(companions))
        tolerance = np.quantile(_surprise(scaled[:, companions], covariance), 0.999, axis=0)
        return NumberNovelty(
            low - margin, high + margin, weight, companions, covariance, np.maximum(1.2 * tolerance, 2.8)
        )

    def check(self, encoder: FeatureEncoder, scaler: Scaler, numbers: Floats) -> OddNumbers:
        """An area of 0 or less is impossible, unless the training rows have such areas too."""
        count, sizes = len(self.weight), np.array([name in encoder.sizes for name in encoder.numbers], bool)
        main = int(np.argmax(self.weight * sizes)) if count else 0
        in_feet = scaler.inverse(np.zeros((1, numbers.shape[1])))[0, main] > LARGEST_IN_METRES
        scaled, converted = (
            scaler.unbounded(numbers * by)[:, :count]
            for by in (1, SQUARE_FEET if in_feet else 1 / SQUARE_FEET)
        )
        never_zero = scaler.unbounded(np.zeros_like(numbers[:1]))[:, :count] < self.low + MARGIN - 1e-3
        impossible = sizes & ((numbers[:, :count] < 0) | ((numbers[:, :count] == 0) & never_zero))
        scaled[impossible], other_unit = np.nan, np.zeros(scaled.shape)
        past = np.nan_to_num(np.maximum(self.low - scaled, scaled - self.high))
        excess = np.where(past > 0, past + 3 * MARGIN, 0)
        given = ~np.isnan(scaled[:, self.companions])
        patterns = given @ 2 ** np.arange(len(self.companions))
        for pattern in np.unique(patterns):
            rows = np.flatnonzero(patterns == pattern)
            known = given[rows[0]]
            cells = np.ix_(rows, self.companions[known])
            surprise = _surprise(scaled[cells], self.covariance[np.ix_(known, known)])
            worst = surprise == surprise.max(axis=1, initial=0, keepdims=True)
            odd = worst & (surprise > self.tolerance[known]) & (known.sum() > 1)
            excess[cells] = np.maximum(excess[cells], surprise * odd)
            precision = np.linalg.inv(self.covariance[np.ix_(known, known)])
            off = scaled[cells] @ precision / np.diag(precision)
            after = (off + converted[cells] - scaled[cells]) ** 2 * np.diag(precision)
            evidence = (off**2 * np.diag(precision) - after) / 2
            likeliest = evidence == evidence.max(axis=1, initial=0, keepdims=True)
            clear = likeliest & (evidence > np.log(UNIT_ODDS)) & (after < 4) & sizes[self.companions[known]]
            other_unit[cells] = clear * (1 if in_feet else -1)
        doubt = DOUBT * self.weight * np.minimum(excess, 5)
        blame = np.column_stack([doubt * np.where(past > 0, 100, 1), np.zeros(len(scaled))])
        wrong = (impossible | (other_unit != 0)).any(axis=1)
        total = np.clip(np.linalg.norm(doubt, axis=1), WRONG_AREA * wrong, 2)
        culprit = np.where(wrong, count, blame.argmax(axis=1))
        return OddNumbers(total, culprit, (past > ABSURD) | impossible, other_unit)


def _surprise(values: Floats, covariance: Floats) -> Floats:
    """How far each value is from what the row's other values suggest."""
    precision = np.linalg.inv(covariance)
    return np.abs(values @ precision / np.diag(precision))


@dataclass(frozen=True)
class PlaceNovelty:
    """Finds a place that has no training row near it."""

    reach: Floats  # km, for each market
    corners: Floats  # the least and the greatest east and north of each market

    @staticmethod
    def learn(encoder: FeatureEncoder, training: TrainingSet, neighbours: Comparables) -> "PlaceNovelty":
        """A market's reach is its radius, or several of its widest gaps if that is more."""
        reach, corners = np.full(len(encoder.markets), np.inf), np.zeros((len(encoder.markets), 2, 2))
        inputs = training.inputs.take(~np.isnan(training.inputs.place[:, 0]))
        gaps = neighbours.distance(inputs, rank=2)
        for number in np.unique(inputs.market):
            here = inputs.market == number
            reach[number] = max(3 * np.quantile(gaps[here], 0.99), encoder.markets[number].radius, 1.0)
            corners[number] = np.quantile(inputs.place[here], [0.001, 0.999], axis=0)
        return PlaceNovelty(reach, corners)

    def check(self, inputs: Features, neighbours: Comparables) -> tuple[Floats, Floats, Mask]:
        """For each row: the km to the nearest training row, the spread to add, and whether to decline it.

        A row with one coordinate that fits may have a typing error in the other, so it is not declined.
        """
        away, reach = np.nan_to_num(neighbours.distance(inputs, rank=1)), self.reach[inputs.market]
        corners = self.corners[inputs.market]
        outside = ((inputs.place < corners[:, 0]) | (inputs.place > corners[:, 1])).all(axis=1)
        doubt = np.where(away > reach, np.minimum(0.3 * away / reach, 1.5), 0)
        return away, doubt, outside & (away > ANOTHER_CITY + 3 * reach)
