"""What a member learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.encoding import Features
from homeworth.study.folds import group_weights


@dataclass(frozen=True)
class TrainingSet:
    """Training rows with their z-scores, groups and folds."""

    inputs: Features
    target: Floats
    groups: Ints
    folds: Ints
    seed: int

    def __len__(self) -> int:
        return len(self.target)

    @property
    def weights(self) -> Floats:
        """Less for each row of a large group."""
        return group_weights(self.groups)

    def take(self, index: Ints | Mask) -> "TrainingSet":
        """The rows at these positions."""
        return TrainingSet(
            self.inputs.take(index), self.target[index], self.groups[index], self.folds[index], self.seed
        )

    def sample(self, most: int) -> Ints:
        """The positions of at most so many rows."""
        return np.sort(np.random.default_rng(self.seed).permutation(len(self))[:most])

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """For each fold, the positions of the other rows and of its own."""
        for fold in np.unique(self.folds):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)


def robust_std(residuals: Floats) -> float:
    """A standard deviation that a few wild values do not move. It is never zero."""
    return float(max(1.48 * np.median(np.abs(residuals - np.median(residuals))), 0.1 * residuals.std(), 1e-3))
