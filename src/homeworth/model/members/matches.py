"""What the sales that match a home best fetched: in its building, on its street, next door, or just like it.

Each candidate gets a weight from how near, recent and alike it is. What counts as near and alike is learned
on the folds, so a building is also recognised by its facts, where coordinates are blurred and addresses
absent.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homeworth import progress
from homeworth.arrays import ByRow, Floats, Ints
from homeworth.model.features.addresses import LEVELS, positions
from homeworth.model.features.encoding import MARKETS_APART
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.member import RISES, UNSTEADY, Readout
from homeworth.numerics.neighbours import Neighbours, merged
from homeworth.numerics.robust import robust_std, shrunken_mean
from homeworth.workers import side_by_side

NEAREST = 40  # candidates by coordinates
ALONG = {
    "street": 20,
    "block": 12,
    "building": 24,
    "line": 8,
}  # and by address: the nearest numbers, or the latest
MOST_FACTS = 14  # that matter most, and as many again that neighbours share
MOST_VALUES = 300  # of a number that is matched exactly
STEEPEST = 3.0  # how fast a weight may fall with the gap in worth; faster, and more area could lower a price
FIRMNESS = 0.5  # with which the weights are held to their prior
LEAST_GAIN = 0.002
FEWEST_ROWS = 100
CHUNK = 500
WORTH, FIXED = 1, 7 + len(LEVELS)  # the column of the gap in worth, and the columns before the facts'


@dataclass(frozen=True)
class Listings(ByRow):
    """All that a match is judged by."""

    points: Floats
    address: Ints
    house_number: Floats
    years: Floats
    worth: Floats  # the formula's value without the place
    marks: Ints  # equal where a fact is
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
        """For tables with coordinates or addresses, where it lowers the error."""
        inputs = training.inputs
        if (
            ~np.isnan(inputs.place[:, 0]) | inputs.address.any(axis=1)
        ).sum() < FEWEST_ROWS or not training.tuned:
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
            halves = [list(map(_stacked, zip(*pairs[side::2], strict=True))) for side in (1, 0)]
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
        km = _known_or(np.sqrt(east**2 + north**2), 1)
        doors = np.abs(known.house_number[near] - rows.house_number[:, None])
        gaps[0] = 1
        gaps[WORTH] = np.abs(known.worth[near] - rows.worth[:, None])
        gaps[2] = np.log(km.clip(max=100) + 0.02) + 1.5
        gaps[3] = km < 0.005
        gaps[4] = np.log1p(_known_or(doors, 10)) * same[..., LEVELS.index("street")]
        gaps[5] = np.sqrt(_known_or(np.abs(known.years[near] - rows.years[:, None]), 0))
        gaps[6] = self.votes[near]
        gaps[7:FIXED] = np.moveaxis(same, 2, 0)
        gaps[FIXED:] = np.moveaxis(known.marks.take(near, axis=0) != rows.marks[:, None], 2, 0)
        pulls = np.clip(self.premium[near] - expected[:, None], -self.reach, self.reach)
        return np.moveaxis(gaps, 0, 2), pulls.astype(np.float32), valid

    def _candidates(self, rows: Listings) -> Ints:
        """Positions among the known rows, each once, or -1. No fact of the home itself chooses them."""
        found = [self._neighbours.nearest(rows.points, NEAREST, MARKETS_APART / 2)[1]]
        for level, (keys, line, order) in self._lines.items():
            spot, count = _spots(rows, level, keys), ALONG[level]
            first, end = (np.searchsorted(line, np.floor(spot) + side) for side in (0, 1))
            start = np.maximum(np.minimum(np.searchsorted(line, spot) - count // 2, end - count), first)
            window = start[:, None] + np.arange(count)
            found.append(np.where(window < end[:, None], order[np.minimum(window, len(order) - 1)], -1))
        return merged(found)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.known.points)

    @cached_property
    def _lines(self) -> dict[str, tuple[Ints, Floats, Ints]]:
        """For each level that the rows have: its keys, the rows' sorted spots on one line, and their
        order."""
        lines = {}
        for level in ALONG:
            column = self.known.address[:, LEVELS.index(level)]
            if len(keys := np.unique(column[column != 0])):
                spots = _spots(self.known, level, keys)
                order = np.flatnonzero(spots >= 0)[np.argsort(spots[spots >= 0], kind="stable")]
                lines[level] = keys, spots[order], order
        return lines


def _spots(rows: Listings, level: str, keys: Ints) -> Floats:
    """The whole part says which street, block or building; the fraction, where along it or when."""
    when = np.nan_to_num(rows.years.astype(np.float64)).clip(-99, 99) / 200 + 0.5
    within = (np.nan_to_num(rows.house_number).clip(0, 9998) + when) / 1e4 if level == "street" else when
    return positions(keys, rows.address[:, LEVELS.index(level)]) + within


def _known_or(values: Floats, instead: float) -> Floats:
    return np.where(np.isnan(values), instead, values)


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


def _stacked(parts: tuple[Floats, ...]) -> Floats:
    """One below another, those with fewer candidates filled up with zeros."""
    shape = np.max([part.shape for part in parts], axis=0)
    stacked, start = np.zeros((sum(map(len, parts)), *shape[1:]), parts[0].dtype), 0
    for part in parts:
        stacked[(slice(start, start + len(part)), *map(slice, part.shape[1:]))] = part
        start += len(part)
    return stacked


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
        return float(weights @ size + FIRMNESS * strayed @ strayed / 2), slopes.ravel() + FIRMNESS * strayed

    bounds: list[tuple[float | None, float | None]] = [(None, None)] * start.size
    bounds[2 * WORTH : 2 * WORTH + 2] = [(-STEEPEST, 0.0)] * 2
    options = {"maxiter": 25, "maxfun": 35}
    return minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x.reshape(start.shape)


def _telling_facts(training: TrainingSet, readout: Readout) -> Ints:
    """Those that matter most, and those that neighbours share most."""
    encoder, inputs, some = readout.encoder, training.inputs, training.sample(20_000)
    numbers = readout.formula.free_numbers
    few = [len(np.unique(inputs.numbers[some, at])) <= MOST_VALUES for at in numbers]
    numbers = numbers[np.array(few, bool)]
    columns = np.concatenate([numbers, inputs.numbers.shape[1] + np.arange(len(encoder.levels))])
    matter = readout.formula.by_fact[some].std(axis=0)[np.concatenate([numbers, encoder.code_owners])]
    rows = _listings(readout, columns).take(some)
    cells = np.nan_to_num(np.round(rows.points / 0.1))
    order = np.lexsort((rows.points[:, 1], *cells.T, *rows.address.T))
    marks, others = rows.marks[order], rows.marks
    agree = (marks[1:] == marks[:-1]).mean(axis=0)
    chance = (others == others[np.random.default_rng(0).permutation(len(some))]).mean(axis=0)
    shared = agree * np.log((agree + 0.01) / (chance + 0.01))
    chosen = np.union1d(np.argsort(-matter)[:MOST_FACTS], np.argsort(-shared)[:MOST_FACTS])
    return columns[chosen].astype(np.int64)
