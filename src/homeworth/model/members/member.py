"""The one interface behind which every member of the stack stands."""

from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from homeworth.arrays import Floats, Ints, Mask
from homeworth.model.features.encoding import FeatureEncoder, Features
from homeworth.model.features.matrices import Effects
from homeworth.model.features.training_set import TrainingSet

# How a signal moves when a fact that may only raise the price rises. Most do not move at all.
RISES, UNSTEADY = "rises", "unsteady"


@dataclass(frozen=True)
class Imputed:
    """The facts that each row was not given, and the effect to expect of them."""

    facts: Mask
    effects: Floats


@dataclass(frozen=True)
class Readout:
    """Some rows, and what the members so far have made of them: in z-scores, without the price index.

    For training rows, all of it comes from fits that did not see the row.
    """

    encoder: FeatureEncoder
    inputs: Features
    groups: Ints  # a row takes no evidence from its own group; -1 for none
    imputed: Imputed | None = None
    estimates: dict[str, Floats] = field(default_factory=dict)  # for the blend
    signals: dict[str, Floats] = field(default_factory=dict)  # for later members to learn from
    responses: dict[str, str] = field(default_factory=dict)  # of the signals that move
    by_formula: Effects | None = None
    nearby: Floats | float = 0.0  # what the neighbours' prices add to the smooth estimate

    @property
    def formula(self) -> Effects:
        """What the hedonic formula, which comes first, found."""
        assert self.by_formula
        return self.by_formula

    def add(
        self,
        estimates: dict[str, Floats],
        signals: dict[str, Floats],
        responses: dict[str, str] | None = None,
    ) -> "Readout":
        """With one more member's results."""
        return replace(
            self,
            estimates=self.estimates | estimates,
            signals=self.signals | signals,
            responses=self.responses | (responses or {}),
        )


class Member(Protocol):
    """A frozen dataclass of plain data, which is how the model file stores it."""

    @classmethod
    def cross_fit(cls, training: TrainingSet, readout: Readout) -> tuple[Self | None, Readout]:
        """Tune on the folds, and add out-of-fold results. None, if this table is not for this member."""

    def refit(self, training: TrainingSet, readout: Readout) -> tuple[Self, Readout]:
        """Fit again on more rows with the same settings, and add the signals that later members need."""

    def predict(self, readout: Readout) -> Readout:
        """Add the results for new rows."""
