"""The automatic formula: the z-score as a sum of one effect for each fact, and a price index."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from homeworth import progress
from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.matrices import Effects, Indicators
from homeworth.model.features.price_index import Calendar, PriceIndex, index_at
from homeworth.model.features.splines import Basis, Block, Design, Kind
from homeworth.model.features.training_set import TrainingSet, robust_std
from homeworth.model.members import evidence
from homeworth.model.members.member import Readout

MOST_ROWS = 200_000  # more would not move an additive model
TUNING_ROWS = 8000
HUBER_DELTA = 0.6  # typical misses, past which the loss grows only in proportion
FIRST_PENALTIES = {
    Kind.FREE: 0.01,
    Kind.SLOPE: 15.0,
    Kind.BEND: 25.0,
    Kind.FEW_LEVELS: 15.0,
    Kind.MANY_LEVELS: 10.0,
    Kind.TITLE: 2.0,
    Kind.PROSE: 3.0,
    Kind.WIDE_PLACE: 3.0,
    Kind.MIDDLE_PLACE: 6.0,
    Kind.FINE_PLACE: 12.0,
    Kind.TREND: 5.0,
    Kind.YEAR: 30.0,
    Kind.MONTH: 200.0,
    Kind.SEASON: 200.0,
    Kind.HOST: 2.0,
}


@dataclass(frozen=True)
class Tuning:
    """How hard each kind of column is shrunk, and where the loss stops being squared."""

    penalties: Floats
    huber_delta: float


@dataclass(frozen=True)
class Hedonic:
    """The fitted formula. Its effects are centred: over the training rows, each averages zero."""

    basis: Basis
    coefficients: Floats
    means: Floats
    levels: Floats  # of each market, where every effect and the index are zero
    indexes: list[PriceIndex]
    indicators: Indicators  # for the members after it
    tuning: Tuning | None = None

    @classmethod
    def cross_fit(cls, training: TrainingSet, readout: Readout) -> tuple["Hedonic", Readout]:
        """The penalties are tuned on the folds or, for a small table, by the evidence."""
        progress.report("Fitting the formula")
        return _fit(training, readout, None)

    def refit(self, training: TrainingSet, readout: Readout) -> tuple["Hedonic", Readout]:
        """With the same penalties."""
        return _fit(training, readout, self)

    def predict(self, readout: Readout) -> Readout:
        """Each fact's effect, and the index."""
        inputs = readout.inputs
        effects = self.effects(readout.encoder, inputs)
        return self.added(readout, self.levels[inputs.market], effects, self.index(inputs))

    def added(self, readout: Readout, level: Floats, effects: Floats, index: Floats) -> Readout:
        """The readout with these parts of the formula."""
        parts = Effects(
            readout.encoder, readout.inputs, self.basis.scaler, self.indicators, level, effects, index
        )
        values = {"formula": parts.value, "smooth": parts.value}  # a later member may improve on "smooth"
        return replace(readout, by_formula=parts).add(values, values)

    def effects(self, encoder: FeatureEncoder, inputs: Features) -> Floats:
        """For each row, the effect of each fact."""
        return _by_fact(self.basis.design(encoder, inputs), self.coefficients, len(self.means)) - self.means

    def index(self, inputs: Features) -> Floats:
        """The price index at each row's date."""
        return index_at(self.indexes, inputs.years, inputs.market)


def _by_fact(design: Design, coefficients: Floats, facts: int) -> Floats:
    owned = np.flatnonzero(design.owners >= 0)
    gather = csr_array((coefficients[owned], (owned, design.owners[owned])), shape=(len(coefficients), facts))
    return (design.matrix @ gather).toarray()


def _hosts(groups: Ints) -> Design:
    """A column for each group of several rows. It takes up what is peculiar to a host, then is dropped."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    codes = np.where(sizes > 1, np.cumsum(sizes > 1) - 1, -1)[member]
    return Design.of([Block.levels(codes, int(codes.max()) + 2, Kind.HOST)])


def _fit(training: TrainingSet, readout: Readout, earlier: Hedonic | None) -> tuple[Hedonic, Readout]:
    from homeworth.formula import additive

    encoder, tuning = readout.encoder, earlier.tuning if earlier else None
    rounds, steps = (4, 50) if training.effort == "fast" else (6, 120)
    some = training.take(training.sample(MOST_ROWS))
    basis = Basis.learn(encoder, some.inputs)
    calendar = Calendar.learn(training.inputs.years, training.inputs.market, len(encoder.markets))
    facts, times = basis.design(encoder, some.inputs), calendar.design(some.inputs.years, some.inputs.market)
    design = facts.beside(times, _hosts(some.groups))
    weights = np.sqrt(some.weights)  # the hosts' own columns do the rest

    def problem(rows: Ints | slice, huber_delta: float) -> "additive.Problem":
        matrix = design.matrix[rows]
        return additive.Problem(
            matrix, some.target[rows], weights[rows], some.folds[rows], design.kinds, huber_delta
        )

    if tuning is None and training.effort == "simple":
        penalties, noise = evidence.penalties_by_fold(
            design, some.target, some.folds, some.sample(evidence.MOST_ROWS)
        )
        tuning = Tuning(penalties, 1.5 * noise)
    elif tuning is None:
        few, seen = some.sample(TUNING_ROWS), design.kinds != Kind.HOST
        penalties = np.array([FIRST_PENALTIES[kind] for kind in Kind])
        rough = additive.solve(problem(few, 1.0), penalties, 25) * seen[:, None]
        residuals = some.target[few] - (design.matrix[few] @ rough)[np.arange(len(few)), some.folds[few]]
        huber_delta = HUBER_DELTA * robust_std(residuals)
        penalties = additive.tune(problem(few, huber_delta), penalties, seen * 1.0, rounds)
        penalties[Kind.FREE] = FIRST_PENALTIES[Kind.FREE]
        tuning = Tuning(penalties, huber_delta)
    found = additive.solve(problem(slice(None), tuning.huber_delta), tuning.penalties, steps)
    of_facts, of_times = np.split(found, np.cumsum([len(facts.kinds), len(times.kinds)]))[:2]

    inputs, count, markets = training.inputs, len(encoder.facts), range(len(encoder.markets))
    means = [_by_fact(facts, column, count).mean(axis=0) for column in of_facts.T]
    indexes = [
        [calendar.index(column, m, inputs.years[inputs.market == m]) for m in markets]
        for column in of_times.T
    ]
    effects, index, level = np.empty((len(training), count), np.float32), *np.empty((2, len(training)))
    for _, own in training.splits():
        fold, rows = training.folds[own[0]], inputs.take(own)
        effects[own] = _by_fact(basis.design(encoder, rows), of_facts[:, fold], count) - means[fold]
        index[own] = index_at(indexes[fold], rows.years, rows.market)
    left = training.target - effects.sum(axis=1) - index
    for others, own in training.splits():
        level[own] = market_medians(left[others], inputs.market[others], len(markets))[inputs.market[own]]
    levels = market_medians(left, inputs.market, len(markets))
    few = training.sample(50_000)
    indicators = earlier.indicators if earlier else Indicators.learn(encoder, inputs.take(few), effects[few])
    hedonic = Hedonic(basis, of_facts[:, -1].copy(), means[-1], levels, indexes[-1], indicators, tuning)
    return hedonic, hedonic.added(readout, level, effects, index)


def market_medians(values: Floats, market: Ints, markets: int) -> Floats:
    """The median of each market's values, and 0 for a market with none."""
    return np.array(
        [np.median(values[market == number]) if number in market else 0.0 for number in range(markets)]
    )
