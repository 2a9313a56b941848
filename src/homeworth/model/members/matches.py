"""Kernel regression of the residuals on the nearest sales, with a learned kernel.

Each of a home's nearest sales gets a weight from how near, recent and alike it is. The weights are learned on
the folds, so a building is also recognised by its facts where coordinates are blurred.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homeworth import progress
from homeworth.arrays import ByRow, Floats, Ints
from homeworth.model.features.addresses import LEVELS
from homeworth.model.features.encoding import MARKETS_APART
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.member import RISES, UNSTEADY, Readout
from homeworth.numerics.neighbours import Neighbours
from homeworth.numerics.robust import robust_std, shrunken_mean
from homeworth.workers import side_by_side

NEAREST = 40  # candidates
MOST_FACTS = 14  # that are compared: those that matter most
MOST_VALUES = 300  # of a number that is matched exactly
STEEPEST = 3.0  # how fast a weight may fall with the gap in worth; faster, and more area could lower a price
PENALTY = 3.0  # on the coefficients' squared distance from their prior
LEAST_GAIN = 0.005  # of the error; chance alone gives up to about this much
FEWEST_ROWS = 100
CHUNK = 500
WORTH, FIXED = 1, 7 + len(LEVELS)  # the column of the gap in worth, and the columns before the facts'


@dataclass(frozen=True)
class Listings(ByRow):
    """What the kernel compares between two rows."""

    points: Floats
    address: Ints
    house_number: Floats
    years: Floats
    worth: Floats  # the formula's value without the place
    marks: Ints  # a short hash of each fact that is compared
    groups: Ints


def _listings(readout: Readout, facts: Ints) -> Listings:
    inputs, formula = readout.inputs, readout.formula
    cells = np.hstack([(inputs.numbers + np.float32(0)).view(np.uint32), inputs.codes.astype(np.uint32)])
    cells[:, : inputs.numbers.shape[1]][np.isnan(inputs.numbers)] = 1
    marks = (cells[:, facts] * np.uint32(0x9E3779B1) >> np.uint32(16)).astype(np.uint16)
    points = inputs.points
    if readout.imputed:
        points[readout.imputed.facts[:, readout.encoder.place]] = np.nan
    years = readout.signals["years"]
    worth = (formula.value - formula.place).astype(np.float32)
    return Listings(points, inputs.address, inputs.house_number, years, worth, marks, readout.groups)


@dataclass(frozen=True)
class Matches:
    """The training rows, and the weights by which they are matched."""

    known: Listings
    premium: Floats  # the target less the worth
    votes: Floats  # the log of each row's weight
    facts: Ints  # which numbers, then codes, are marks
    reach: float  # how far one sale may pull
    coefficients: Floats  # a column for each way of matching; a weight is the sum of their exponentials

    @classmethod
    def cross_fit(cls, training: TrainingSet, readout: Readout) -> tuple["Matches | None", Readout]:
        """For tables with coordinates, where it lowers the error."""
        if np.count_nonzero(~np.isnan(training.inputs.place[:, 0])) < FEWEST_ROWS or not training.tuned:
            return None, readout
        progress.report("Matching sales")
        matches, added = cls._fit(training, readout, _telling_facts(training, readout), None)
        before, after = (
            training.weights @ np.abs(training.target - readout.formula.index - each.signals["smooth"])
            for each in (readout, added)
        )
        return (matches, added) if after < (1 - LEAST_GAIN) * before else (None, readout)

    def refit(self, training: TrainingSet, readout: Readout) -> tuple["Matches", Readout]:
        """With the same weights."""
        return self._fit(training, readout, self.facts, self.coefficients)

    def predict(self, readout: Readout) -> Readout:
        """The smooth estimate, moved toward what the matches fetched."""
        rows = _listings(readout, self.facts)
        return _added(readout, *self._pull(rows, _expected(readout, rows)))

    @classmethod
    def _fit(
        cls, training: TrainingSet, readout: Readout, facts: Ints, coefficients: Floats | None
    ) -> tuple["Matches", Readout]:
        rows = _listings(readout, facts)
        premium = (training.target - readout.formula.index - rows.worth).astype(np.float32)
        expected, votes = _expected(readout, rows), np.log(training.weights).astype(np.float32)
        size, splits = robust_std(premium - expected), list(training.splits())
        whole = cls(rows, premium, votes, facts, 3 * size, np.empty(0))
        folds = [
            replace(whole, known=rows.take(at), premium=premium[at], votes=votes[at]) for at, _ in splits
        ]
        learned = [coefficients] * 2
        if coefficients is None:  # each half of the folds gets weights that the other half taught
            some, pairs = np.isin(np.arange(len(training)), training.tuning_sample()), []
            for fold, (_, own) in zip(folds, splits, strict=True):
                used = own[some[own]]
                gaps, pulls, valid = fold._pairs(rows.take(used), expected[used])
                pairs.append(
                    (gaps, pulls / size, valid, (premium - expected)[used] / size, training.weights[used])
                )
            halves = [list(map(np.concatenate, zip(*pairs[side::2], strict=True))) for side in (1, 0)]
            learned = list(side_by_side(lambda half: _learn(*half), halves))

        def pull_of(turn: int) -> tuple[Floats, Floats]:
            own, taught = splits[turn][1], replace(folds[turn], coefficients=np.asarray(learned[turn % 2]))
            return taught._pull(rows.take(own), expected[own])

        pull, weight = np.empty((2, len(training)))
        for (_, own), found in zip(splits, side_by_side(pull_of, range(len(folds))), strict=True):
            pull[own], weight[own] = found
        return replace(whole, coefficients=np.array(learned).mean(axis=0)), _added(readout, pull, weight)

    def _pull(self, rows: Listings, expected: Floats) -> tuple[Floats, Floats]:
        pull, weight = np.empty((2, len(expected)))
        for part in np.array_split(np.arange(len(expected)), len(expected) // CHUNK + 1):
            gaps, pulls, valid = self._pairs(rows.take(part), expected[part])
            weights = _weights(gaps, valid, self.coefficients).sum(axis=0, dtype=np.float64)
            pull[part], weight[part] = shrunken_mean(pulls, weights, 1), weights.sum(axis=1)
        return pull, weight

    def _pairs(self, rows: Listings, expected: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row and candidate: how they differ, what the candidate suggests, and whether it counts."""
        known, near = self.known, self._candidates(rows)
        valid = (near >= 0) & (known.groups[near] != rows.groups[:, None])
        gaps = np.empty((FIXED + len(self.facts), *near.shape), np.float32)
        same = (known.address.take(near, axis=0) == rows.address[:, None]) & (rows.address != 0)[:, None]
        east, north = (known.points[:, axis][near] - rows.points[:, [axis]] for axis in (0, 1))
        km = np.nan_to_num(np.sqrt(east**2 + north**2), nan=1)
        doors = np.abs(known.house_number[near] - rows.house_number[:, None])
        gaps[0] = 1
        gaps[WORTH] = np.abs(known.worth[near] - rows.worth[:, None])
        gaps[2] = np.log(km.clip(max=100) + 0.02) + 1.5
        gaps[3] = km < 0.005
        gaps[4] = np.log1p(np.nan_to_num(doors, nan=10)) * same[..., LEVELS.index("street")]
        gaps[5] = np.sqrt(np.nan_to_num(np.abs(known.years[near] - rows.years[:, None])))
        gaps[6] = self.votes[near]
        gaps[7:FIXED] = np.moveaxis(same, 2, 0)
        gaps[FIXED:] = np.moveaxis(known.marks.take(near, axis=0) != rows.marks[:, None], 2, 0)
        pulls = np.clip(self.premium[near] - expected[:, None], -self.reach, self.reach)
        return np.moveaxis(gaps, 0, 2), pulls.astype(np.float32), valid

    def _candidates(self, rows: Listings) -> Ints:
        """Positions among the known rows, or -1. They go by place alone, so no fact can change them."""
        return self._neighbours.nearest(rows.points, NEAREST, MARKETS_APART / 2)[1]

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.known.points)


def _expected(readout: Readout, rows: Listings) -> Floats:
    """The premium that the smooth members expect."""
    return readout.signals["smooth"] - rows.worth


def _added(readout: Readout, pull: Floats, weight: Floats) -> Readout:
    estimate = readout.signals["smooth"] + pull
    signals = {"smooth": estimate, "matched": estimate, "match_pull": pull, "match_weight": weight}
    responses = {"matched": RISES, "match_pull": UNSTEADY, "match_weight": UNSTEADY}
    return replace(readout, nearby=pull).add({"matches": estimate}, signals, responses)


def _weights(gaps: Floats, valid: Floats, coefficients: Floats) -> Floats:
    """For each way of matching, row and candidate."""
    logs = (coefficients.T.astype(np.float32) @ gaps.reshape(-1, gaps.shape[2]).T).reshape(-1, *valid.shape)
    return np.exp(logs.clip(-30, 6)) * valid


def _prior(facts: int) -> Floats:
    """One way of matching is broad, and the other looks for doubles: the same place and the same facts."""
    start = np.zeros((FIXED + facts, 2))
    start[:FIXED, 0] = [-4.0, -1.0, -0.5, 0.0, -0.3, -0.4, 1.0, 0.0, 0.3, 0.3, 1.0, 1.5]
    start[:FIXED, 1] = [-1.5, -2.0, -0.5, 0.0, -0.3, -0.4, 1.0, 0.0, 0.0, 0.0, 0.5, 1.5]
    start[FIXED:, 1] = -0.6
    return start


def _learn(gaps: Floats, pulls: Floats, valid: Floats, target: Floats, weights: Floats) -> Floats:
    from scipy.optimize import minimize

    start, gaps = _prior(gaps.shape[2] - FIXED), np.ascontiguousarray(gaps)

    def loss(flat: Floats) -> tuple[float, Floats]:
        each = _weights(gaps, valid, flat.reshape(start.shape))
        both = each.sum(axis=0)
        total = 1 + both.sum(axis=1)
        pull = (both * pulls).sum(axis=1) / total
        size = np.sqrt((pull - target) ** 2 + 0.1)
        push = ((weights * (pull - target) / size / total)[:, None] * (pulls - pull[:, None])).astype(
            np.float32
        )
        slopes = ((each * push).reshape(2, -1) @ gaps.reshape(-1, gaps.shape[2])).T
        strayed = flat - start.ravel()
        return float(weights @ size + PENALTY * strayed @ strayed / 2), slopes.ravel() + PENALTY * strayed

    bounds: list[tuple[float | None, float | None]] = [(None, None)] * start.size
    bounds[2 * WORTH : 2 * WORTH + 2] = [(-STEEPEST, 0.0)] * 2
    options = {"maxiter": 25, "maxfun": 35}
    return minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x.reshape(start.shape)


def _telling_facts(training: TrainingSet, readout: Readout) -> Ints:
    """The categories, and the numbers of few values, that move the price most."""
    encoder, inputs, some = readout.encoder, training.inputs, training.sample(20_000)
    numbers = readout.formula.free_numbers
    few = [len(np.unique(inputs.numbers[some, at])) <= MOST_VALUES for at in numbers]
    numbers = numbers[np.array(few, bool)]
    columns = np.concatenate([numbers, inputs.numbers.shape[1] + np.arange(len(encoder.levels))])
    matter = readout.formula.by_fact[some].std(axis=0)[np.concatenate([numbers, encoder.code_owners])]
    return np.sort(columns[np.argsort(-matter)[:MOST_FACTS]]).astype(np.int64)
