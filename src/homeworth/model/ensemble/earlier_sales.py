"""A home's own earlier sales: how far each lay from its estimate says what the facts do not."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import Features
from homeworth.model.features.training_set import TrainingSet, robust_std
from homeworth.model.uncertainty.conformal import unit

MOST_SALES = 10  # a key that more rows share is no one home's
SAME_SALE = 20 / 365  # years within which another price is taken for the same deal
FADING_YEARS = 8.0
FLIP_YEARS = 1.2
REBUILT = 0.8  # a change in worth, in z-scores, after which it is hardly the same home
# For the columns of `_terms`: the coefficients to expect, and how many resales that is worth.
PRIOR = np.array([0.2, 0.35, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
TRUST = 20.0


@dataclass(frozen=True)
class Resale:
    """What the earlier sales say about some rows."""

    effect: Floats
    narrowing: Floats  # the factor on the spread
    sale: Ints  # the latest earlier sale's position among the training rows, or -1


@dataclass(frozen=True)
class EarlierSales:
    """The training rows by their home's keys. Residuals and estimates are out of fold, without the index."""

    homes: Ints
    groups: Ints
    years: Floats
    residuals: Floats
    estimates: Floats
    size: float  # of a usual residual
    coefficients: Floats
    narrowing: Floats  # of the spread: without an earlier sale, and with one

    @staticmethod
    def learn(training: TrainingSet, estimates: Floats) -> "EarlierSales | None":
        """The target is without the index. Asking prices are no evidence, so they only tell rows of one
        home."""
        inputs, residuals = training.inputs, training.target - estimates
        if not inputs.homes.any():
            return None
        size, none = robust_std(residuals), np.zeros(len(PRIOR))
        found = EarlierSales(
            inputs.homes, training.groups, inputs.years, residuals, estimates, size, none, np.ones(2)
        )
        terms, sale = found._terms(inputs.homes, inputs.years - SAME_SALE, inputs.years, estimates)
        resold = sale >= 0
        if not training.sold or not (resold.any() or inputs.homes[:, 1].any()):
            return found
        terms, target, coefficients = terms[resold] / size, residuals[resold] / size, PRIOR
        for _ in range(8):
            firm = terms * (1 / np.maximum(np.abs(target - terms @ coefficients), 0.5))[:, None]
            coefficients = np.linalg.solve(
                firm.T @ terms + TRUST * np.eye(len(PRIOR)), firm.T @ target + TRUST * PRIOR
            )
        narrowing = np.ones(2)
        if resold.sum() >= 30 and (~resold).sum() >= 30:
            ratios = np.array([unit(residuals[~resold]), size * unit(target - terms @ coefficients)]) / unit(
                residuals
            )
            counts = np.array([(~resold).sum(), resold.sum()])
            narrowing = ratios ** (counts / (counts + 100))
        if resold.any():  # the index has taken up what resales fetch more on the whole
            coefficients[-1] -= np.mean(terms @ coefficients) / max(terms[:, -1].mean(), 0.1)
        return replace(found, coefficients=coefficients, narrowing=narrowing)

    def own_groups(self, homes: Ints) -> Ints:
        """The group of each row's home, or -1."""
        rows = self._rows(homes).max(axis=1, initial=-1)
        return np.where(rows >= 0, self.groups[rows], -1)

    def predict(self, inputs: Features, before: Floats, today: Floats, estimates: Floats) -> Resale:
        """From the sales dated `before` each row's limit. `today` is the date of a row that has none."""
        terms, sale = self._terms(
            inputs.homes, before, np.where(np.isnan(inputs.years), today, inputs.years), estimates
        )
        sale = np.where(self.coefficients.any(), sale, -1)
        return Resale(terms @ self.coefficients, self.narrowing[(sale >= 0) * 1], sale)

    @cached_property
    def _sorted(self) -> list[tuple[Ints, Ints]]:
        return [(np.sort(keys), np.argsort(keys, kind="stable")) for keys in self.homes.T]

    def _rows(self, homes: Ints) -> Ints:
        """The training rows of each home, each once, or -1."""
        found = []
        for keys, (known, order) in zip(homes.T, self._sorted, strict=True):
            first = np.searchsorted(known, keys)
            count = np.searchsorted(known, keys, "right") - first
            count *= (keys != 0) & (count <= MOST_SALES)
            turns = np.arange(count.max(initial=0))
            found.append(
                np.where(
                    turns < count[:, None], order[np.minimum(first[:, None] + turns, len(order) - 1)], -1
                )
            )
        rows = np.sort(np.hstack(found), axis=1)
        rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
        return rows

    def _terms(self, homes: Ints, before: Floats, years: Floats, estimates: Floats) -> tuple[Floats, Ints]:
        """A very low price soon before is a flip or a wreck, and says less; so does one from before a
        rebuild."""
        rows, terms = self._rows(homes), np.zeros((len(homes), len(PRIOR)))
        earlier = (rows >= 0) & (self.years[rows] < before[:, None])
        sale, some = np.full(len(homes), -1), np.flatnonzero(earlier.any(axis=1))
        if not len(some):
            return terms, sale
        rows, earlier = rows[some], earlier[some]
        ages = np.where(earlier, np.maximum(years[some, None] - self.years[rows], 0), np.inf)
        alike = np.exp(-(((np.nan_to_num(estimates[some, None]) - self.estimates[rows]) / REBUILT) ** 4))
        latest = np.arange(len(some)), ages.argmin(axis=1)
        sale[some], age = rows[latest], ages[latest]
        usual = np.clip(self.residuals[rows], -1.5 * self.size, 2 * self.size)
        last, beyond = (
            usual[latest],
            np.clip(self.residuals[rows] - usual, -4 * self.size, 4 * self.size)[latest],
        )
        older = np.exp(-ages / (2 * FADING_YEARS)) * alike
        older[latest] = 0
        before_that = (older * usual).sum(axis=1) / (older.sum(axis=1) + 0.5)
        fresh, flip, low = (
            np.exp(-age / FADING_YEARS),
            np.exp(-((age / FLIP_YEARS) ** 2)),
            np.minimum(last, 0),
        )
        columns = [
            last,
            last * fresh,
            low * fresh,
            low * flip,
            np.minimum(beyond, 0) * fresh,
            np.maximum(beyond, 0),
            before_that,
            self.size * flip,
            self.size * fresh,
            np.full(len(some), self.size),
        ]
        terms[some] = np.column_stack(columns) * alike[latest][:, None]
        return terms, sale
