"""The dense matrices that the Gaussian process and the trees learn from."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.scaling import Scaler

MOST_LEVELS = 60  # category levels that get a column of their own
MOST_TERMS = 60  # and terms of text
MOST_SMOOTH = 100  # columns for the Gaussian process
TURNS = np.exp(
    1j * np.pi * np.arange(4) / 4
)  # trees cut along axes, and streets and shores do not follow them


@dataclass(frozen=True)
class FeatureMatrices:
    """Which levels and terms get columns, and how the smooth view is scaled."""

    levels: Ints  # pairs of a category's position and a code
    terms: list[Ints]
    smooth: Ints  # the columns that the Gaussian process sees
    smooth_scale: Floats

    @staticmethod
    def learn(coder: FeatureEncoder, inputs: Features, scales: Scaler, effects: Floats) -> "FeatureMatrices":
        """Prefer the commonest levels of the categories that matter most, and the commonest terms."""
        ranked = []
        for position, (codes, owner) in enumerate(zip(inputs.codes.T, coder.code_owners, strict=True)):
            shares = np.bincount(codes[codes >= 0]) / len(codes)
            matter = effects[:, owner].std() * shares * (1 - shares)
            ranked += [
                (-matter[code], position, code) for code in np.flatnonzero(np.abs(shares - 0.5) < 0.48)
            ]
        levels = np.array([entry[1:] for entry in sorted(ranked)[:MOST_LEVELS]], int).reshape(-1, 2)
        terms = [np.arange(min(used.shape[1], MOST_TERMS // len(inputs.words))) for used in inputs.words]
        every, owners = _smooth(coder, inputs, scales, effects, levels)
        deviation = every.std(axis=0)
        matter = np.append(effects.std(axis=0), 1e3)[owners] * np.minimum(deviation, 1)
        smooth = np.sort(np.argsort(-np.where(deviation > 1e-6, matter, -1), kind="stable")[:MOST_SMOOTH])
        smooth = smooth[deviation[smooth] > 1e-6]
        return FeatureMatrices(levels, terms, smooth, 1 / np.maximum(deviation[smooth], 0.3))

    def for_kernel(self, coder: FeatureEncoder, inputs: Features, scales: Scaler, effects: Floats) -> Floats:
        """Scaled columns without blanks."""
        return _smooth(coder, inputs, scales, effects, self.levels)[0][:, self.smooth] * self.smooth_scale

    def for_trees(self, coder: FeatureEncoder, inputs: Features, effects: Floats, more: Floats) -> Floats:
        """The numbers first, and `more` last."""
        point = (inputs.place[:, :1] + 1j * inputs.place[:, 1:]) * TURNS[None]
        columns = [
            inputs.numbers,
            effects[:, len(coder.numbers) :],
            _has_level(inputs, self.levels),
            *(used[:, terms].toarray() for used, terms in zip(inputs.words, self.terms, strict=True)),
            point.real,
            inputs.market[:, None],
            more,
        ]
        return np.hstack(columns, dtype=np.float32)


def _has_level(inputs: Features, levels: Ints) -> Floats:
    return (inputs.codes[:, levels[:, 0]] == levels[None, :, 1]).astype(np.float32)


def _smooth(
    coder: FeatureEncoder, inputs: Features, scales: Scaler, effects: Floats, levels: Ints
) -> tuple[Floats, Ints]:
    """Every candidate column, and its fact (-1 for those that are always kept)."""
    numbers, others = scales(inputs.numbers), np.arange(len(coder.numbers), len(coder.facts))
    radius = np.array([market.radius or 1.0 for market in coder.markets])[inputs.market]
    columns = [
        np.nan_to_num(numbers),
        np.isnan(numbers),
        effects[:, others] * 4,
        _has_level(inputs, levels),
        np.nan_to_num(inputs.place / radius[:, None]).clip(-6, 6),
        effects.sum(axis=1, keepdims=True),
    ]
    owners = [
        coder.number_owners,
        coder.number_owners,
        others,
        coder.code_owners[levels[:, 0]],
        np.full(3, -1),
    ]
    return np.hstack(columns, dtype=np.float32), np.concatenate(owners)
