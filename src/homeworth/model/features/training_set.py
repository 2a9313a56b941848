"""What a member learns from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.encoding import Features
from homeworth.study.folds import group_weights

Effort = Literal["simple", "fast", "full"]  # simple: too few rows to hold any out
BLENDING = (200, 320)  # rows over which the other members gain their say beside the formula
TUNING = (500, 900)  # and over which tuning on the folds takes over from priors


@dataclass(frozen=True)
class TrainingSet:
    """Training rows with their z-scores, groups and folds."""

    inputs: Features
    target: Floats
    groups: Ints
    folds: Ints
    seed: int
    effort: Effort = "full"
    sold: bool = False  # whether the prices were paid, and not only asked

    def __len__(self) -> int:
        return len(self.target)

    @property
    def weights(self) -> Floats:
        """Less for each row of a large group."""
        return group_weights(self.groups)

    @property
    def blended(self) -> float:
        """From 0 to 1, the say that a blend of the members has against the formula alone."""
        return 0.0 if self.effort == "simple" else float(np.interp(len(self), BLENDING, (0, 1)))

    @property
    def tuned(self) -> float:
        """From 0 to 1, the say that tuning on the folds has against priors. It grows with the rows."""
        return 0.0 if self.effort == "simple" else float(np.interp(len(self), TUNING, (0, 1)))

    @property
    def without_facts(self) -> bool:
        """Whether there is nothing but photos or dates to learn from."""
        return bool(
            np.isnan(self.inputs.numbers).all()
            and not self.inputs.codes.any()
            and not self.inputs.address.any()
        )

    def take(self, index: Ints | Mask) -> "TrainingSet":
        """The rows at these positions."""
        parts = {name: getattr(self, name)[index] for name in ("target", "groups", "folds")}
        return replace(self, inputs=self.inputs.take(index), **parts)

    def sample(self, most: int) -> Ints:
        """The positions of at most so many rows."""
        return np.sort(np.random.default_rng(self.seed).permutation(len(self))[:most])

    def tuning_sample(self) -> Ints:
        """The rows on which settings are chosen."""
        return self.sample(2500 if self.effort == "fast" else 8000)

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """For each fold, the positions of the other rows and of its own."""
        for fold in np.unique(self.folds):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)
