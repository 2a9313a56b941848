"""The dense matrices that the Gaussian process and the trees learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.scaling import Scaler

MOST_LEVELS = 60  # category levels that get a column of their own
MOST_TERMS = 60  # and terms of text
EFFECT_SCALE = 4.0  # which gives a main effect a deviation of about 1
TURNS = np.exp(1j * np.pi * np.arange(4) / 4)  # trees cut along axes, which streets and shores do not follow


@dataclass(frozen=True)
class Indicators:
    """The levels and terms that get a column of their own."""

    levels: Ints  # pairs of a category's position and a code
    terms: list[Ints]

    @staticmethod
    def learn(encoder: FeatureEncoder, inputs: Features, effects: Floats) -> "Indicators":
        """Prefer the commonest levels of the categories that matter most, and the commonest terms."""
        ranked = []
        for position, (codes, owner) in enumerate(zip(inputs.codes.T, encoder.code_owners, strict=True)):
            shares = np.bincount(codes[codes >= 0]) / len(codes)
            matter = effects[:, owner].std() * shares * (1 - shares)
            ranked += [
                (-matter[code], position, code) for code in np.flatnonzero(np.abs(shares - 0.5) < 0.48)
            ]
        levels = np.array([entry[1:] for entry in sorted(ranked)[:MOST_LEVELS]], int).reshape(-1, 2)
        terms = [np.arange(min(used.shape[1], MOST_TERMS // len(inputs.words))) for used in inputs.words]
        return Indicators(levels, terms)

    def of_levels(self, inputs: Features) -> Floats:
        """1 where a row has the level."""
        return (inputs.codes[:, self.levels[:, 0]] == self.levels[None, :, 1]).astype(np.float32)


@dataclass(frozen=True)
class Effects:
    """The hedonic formula's parts for some rows, and the matrices that are built on them."""

    encoder: FeatureEncoder
    inputs: Features
    scaler: Scaler
    indicators: Indicators
    directions: Ints  # for each column of `Features.numbers`: 1 rising, -1 falling, or 0
    level: Floats  # of the row's market
    by_fact: Floats
    index: Floats

    @cached_property
    def value(self) -> Floats:
        """The formula's estimate, without the index."""
        return self.level + self.by_fact.sum(axis=1)

    @property
    def place(self) -> Floats:
        """What the row's address and coordinates add."""
        return self.by_fact[:, self.encoder.address :].sum(axis=1)

    @property
    def free_numbers(self) -> Ints:
        """The user's numbers with which an estimate may jump: no size, no date, and none of one direction."""
        encoder = self.encoder
        plain = np.array(
            [name not in encoder.sizes and name not in encoder.dates for name in encoder.numbers], bool
        )
        return np.flatnonzero(plain & (self.directions[: len(plain)] == 0))

    @cached_property
    def for_trees(self) -> Floats:
        """The numbers come first."""
        inputs = self.inputs
        point = (inputs.place[:, :1] + 1j * inputs.place[:, 1:]) * TURNS[None]
        columns = [
            inputs.numbers,
            self.by_fact[:, len(self.encoder.numbers) :],
            self.indicators.of_levels(inputs),
            *(used[:, at].toarray() for used, at in zip(inputs.words, self.indicators.terms, strict=True)),
            point.real,
            inputs.market[:, None],
        ]
        return np.hstack(columns, dtype=np.float32)

    def for_kernel(self) -> tuple[Floats, Ints]:
        """Scaled columns without blanks, and the fact of each (-1 for those that are always kept).

        A number of one direction is given as its effect, so that where that is flat nothing moves.
        """
        encoder, inputs = self.encoder, self.inputs
        numbers, others = self.scaler(inputs.numbers), np.arange(len(encoder.numbers), len(encoder.facts))
        blanks, directed = np.isnan(numbers), np.flatnonzero(self.directions)
        numbers[:, directed] = EFFECT_SCALE * self.by_fact[:, directed]
        columns = [
            np.nan_to_num(numbers),
            blanks,
            self.by_fact[:, others] * EFFECT_SCALE,
            self.indicators.of_levels(inputs),
            np.nan_to_num(inputs.place / encoder.radii[inputs.market, None]).clip(-6, 6),
            self.by_fact.sum(axis=1, keepdims=True),
        ]
        owners = [
            encoder.number_owners,
            encoder.number_owners,
            others,
            encoder.code_owners[self.indicators.levels[:, 0]],
            np.full(3, -1),
        ]
        return np.hstack(columns, dtype=np.float32), np.concatenate(owners)
