"""Facts that were not given. They are borrowed, several times over, from training rows that are alike.

The mean of the resulting estimates is the estimate, and their scatter widens the range.
"""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.encoding import BLANK, UNSEEN, FeatureEncoder, Features
from homeworth.model.features.scaling import Scaler
from homeworth.model.features.training_set import TrainingSet
from homeworth.model.members.hedonic import Hedonic

POOL = 4000  # rows of each market that may lend their facts
MANY_DONORS, FEW_DONORS = 24, 3
USUAL_BLANK = 0.005  # a fact that is blank this often in training has taught the model what a blank means
USUAL_NEW_LEVEL = 0.02  # and one with this share of rows in lone levels, what a new level means
SKETCHY = 0.15  # a row that lacks this share of the facts that are always given was not filled in


@dataclass(frozen=True)
class Likeness:
    """Turns facts into coordinates, each in proportion to what it alone says about the price."""

    scaler: Scaler
    slopes: Floats
    level_means: list[Floats]

    @staticmethod
    def learn(training: TrainingSet, scaler: Scaler) -> "Likeness":
        """Regress the target on each number, and average it for each level."""
        target = training.target - training.target.mean()
        scaled = np.nan_to_num(scaler(training.inputs.numbers))
        means = []
        for codes in training.inputs.codes.T + 1:
            weights = training.weights
            means.append(
                np.append(np.bincount(codes, target * weights) / (np.bincount(codes, weights) + 10), 0)
            )
        return Likeness(scaler, target @ scaled / ((scaled**2).sum(axis=0) + 10), means)

    def coordinates(
        self, encoder: FeatureEncoder, inputs: Features, effects: Floats, photo: Floats
    ) -> Floats:
        """A row of coordinates for each row; `owners` names the fact of each."""
        radius = encoder.radii[inputs.market]
        levels = zip(self.level_means, inputs.codes.T + 1, strict=True)
        columns = [
            np.nan_to_num(self.scaler(inputs.numbers)) * (np.abs(self.slopes) + 0.03),
            *(means[np.minimum(codes, len(means) - 1)] for means, codes in levels),
            effects[:, encoder.text_owners],
            0.6 * np.nan_to_num(inputs.place / radius[:, None]),
            effects[:, encoder.place],
            np.nan_to_num(photo),
        ]
        return np.column_stack(columns).astype(np.float64)

    @staticmethod
    def owners(encoder: FeatureEncoder) -> Ints:
        """The fact of each coordinate. The photo counts as one past the last fact."""
        place = encoder.place
        return np.concatenate(
            [encoder.number_owners, encoder.code_owners, encoder.text_owners, [place] * 3, [place + 1]]
        )


@dataclass(frozen=True)
class Loan:
    """Donors for some rows that all lack the same facts."""

    donors: Ints  # rows by donors
    shift: Floats  # what each donor's borrowed facts would be worth more, were it just like the row
    ask_for: list[int]  # the missing facts, by how much of the scatter each would take away


@dataclass(frozen=True)
class Imputer:
    """The donors, and what is known about blanks."""

    likeness: Likeness
    rows: Ints  # the donors' positions among the training rows
    pool: Features
    target: Floats
    groups: Ints
    coordinates: Floats
    effects: Floats
    blank_share: Floats  # for each market and fact
    expected: list[Mask]  # for each category, by code and last for UNSEEN: the levels that are no surprise
    caution: float = 1.1  # what the donors' scatter is multiplied by

    @staticmethod
    def learn(encoder: FeatureEncoder, training: TrainingSet, hedonic: Hedonic, photo: Floats) -> "Imputer":
        """`photo` has the out-of-fold z-score of each row's photos."""
        inputs, blanks = training.inputs, encoder.blanks(training.inputs)
        shuffled = np.random.default_rng(training.seed).permutation(len(training))
        pools = [shuffled[inputs.market[shuffled] == number][:POOL] for number in range(len(encoder.markets))]
        counts = np.bincount(inputs.market, minlength=len(pools))[:, None]
        tallies = np.column_stack([np.bincount(inputs.market, blank, len(pools)) for blank in blanks.T])
        shares = tallies / np.maximum(counts, 1)
        expected = []
        for codes, levels in zip(inputs.codes.T, encoder.levels.values(), strict=True):
            uses = np.bincount(codes[codes != UNSEEN], minlength=len(levels) + 2)
            expected.append((uses > 0) | (np.mean(uses[codes] <= 1) >= USUAL_NEW_LEVEL))
        pool = np.sort(np.concatenate(pools))
        likeness, donors = Likeness.learn(training.take(pool), hedonic.basis.scaler), inputs.take(pool)
        effects = hedonic.effects(encoder, donors).astype(np.float32)
        coordinates = likeness.coordinates(encoder, donors, effects, photo[pool]).astype(np.float32)
        target, groups = training.target[pool], training.groups[pool]
        return Imputer(likeness, pool, donors, target, groups, coordinates, effects, shares, expected)

    def missing(self, encoder: FeatureEncoder, inputs: Features, not_given: Mask) -> Mask:
        """Which blanks stand for "not known", as opposed to the blanks that the training table has too."""
        blank, share = encoder.blanks(inputs), self.blank_share[inputs.market]
        always = share < USUAL_BLANK
        sketchy = (blank & always).sum(axis=1) > np.maximum(SKETCHY * always.sum(axis=1), 1)
        return blank & (always | not_given | sketchy[:, None]) & (share < 1)

    def strangers(self, encoder: FeatureEncoder, inputs: Features) -> Mask:
        """Levels never seen, in categories where that is a surprise. They are borrowed too."""
        found = np.zeros((len(inputs), len(encoder.facts)), bool)
        for codes, owner, expected in zip(inputs.codes.T, encoder.code_owners, self.expected, strict=True):
            found[:, owner] = (codes != BLANK) & ~expected[codes]
        return found

    def lend(
        self, encoder: FeatureEncoder, wanted: Floats, missing: Mask, market: int, groups: Ints, noise: float
    ) -> Loan:
        """`wanted` has the rows' coordinates; `missing` marks the facts, then the photo, that all lack."""
        here = np.flatnonzero(self.pool.market == market)
        owners = Likeness.owners(encoder)
        known, offered = ~missing[owners], self.coordinates[here].astype(np.float64)
        centred = offered - offered.mean(axis=0)
        lacking = self.effects[here][:, missing[:-1]].sum(axis=1, dtype=np.float64)
        explained = np.column_stack([lacking - lacking.mean(), centred[:, ~known]])
        gram = centred[:, known].T @ centred[:, known]
        gram += np.diag(np.diag(gram) * (0.01 + known.sum() / len(here)) + 1e-6)
        slopes = np.linalg.solve(gram, centred[:, known].T @ explained)
        left = explained - centred[:, known] @ slopes
        gains = (left[:, 0] @ left[:, 1:]) ** 2 / ((left[:, 1:] ** 2).sum(axis=0) + 1e-9)
        ranked = owners[~known][np.argsort(-gains, kind="stable")]
        ask_for = [fact for fact in dict.fromkeys(ranked.tolist()) if fact < len(encoder.facts)]

        count = min(MANY_DONORS if lacking.std() > 0.25 * noise else FEW_DONORS, len(here))
        offered, wanted = offered[:, known], wanted[:, known]
        apart = wanted @ (-2 * offered.T) + ((offered**2).sum(axis=1) + 1e-9 * np.arange(len(here)))
        if (groups >= 0).any():
            apart[groups[:, None] == self.groups[here]] = np.inf
        nearest = np.sort(np.argpartition(apart, count - 1, axis=1)[:, :count], axis=1)
        shift = (wanted @ slopes[:, 0])[:, None] - (offered @ slopes[:, 0])[nearest]
        return Loan(here[nearest], shift, ask_for)
