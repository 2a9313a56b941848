"""Finds assessments and other valuations, their parts, and target leaks, by their effect on a pilot model."""

from itertools import combinations

import numpy as np
import polars as pl

from homeworth.arrays import Floats
from homeworth.numerics.robust import rank_correlation, robust_std
from homeworth.tables.roles.leaks import LEAK, OPINION, Verdict, is_measure
from homeworth.tables.roles.pilot import ROWS, TIME, Pilot
from homeworth.tables.values.headers import says, without

_CAPITAL = 5000  # few measures of a home are this large
_FEWEST = 30
_TOO_GOOD = 0.04  # a median miss that no honest model of real prices reaches


def _level(values: Floats) -> float:
    given = values[values > 0]
    return float(np.median(given)) if len(given) else 0.0


def may_be_money(numbers: pl.DataFrame, price: Floats, money: set[str]) -> list[str]:
    """The columns that are amounts of money by their header or cells, or that are of a price's size."""
    floor = max(_CAPITAL, 0.02 * _level(price))
    return [
        column.name
        for column in numbers
        if not is_measure(column.name)
        if column.name in money
        or says(column.name, "money", "price", "opinion", "rate")
        or _level(column.head(ROWS).to_numpy()) >= floor
    ]


class _OpinionSearch:
    """One market's facts, with the rows in the order of their fingerprints."""

    def __init__(self, facts: pl.DataFrame, price: Floats, money: set[str], areas: set[str]) -> None:
        self.facts, self.price, self.money, self.areas = facts.head(ROWS), price[:ROWS], money, areas
        self.numbers = {
            column.name: column.to_numpy()
            for column in self.facts
            if column.dtype != pl.String and column.name != TIME and column.name not in areas
            if not is_measure(column.name)
        }
        self.amounts = may_be_money(self.facts.select(list(self.numbers)), self.price, money)
        self.pilot = Pilot(self.facts, self.price, np.arange(len(self.price)))

    def likeness(self, values: Floats) -> float:
        given = values > 0
        varied = given.sum() >= _FEWEST and len(np.unique(values[given])) >= 15
        return rank_correlation(values[given], self.price[given]) if varied else 0.0

    def opinion(self, values: Floats, named: bool, others: list[str]) -> str:
        """Why these values are an opinion of the price, if they are. `named` tells that they are money."""
        if (likeness := self.likeness(values)) < 0.5:
            return ""
        capital = _level(values) >= 4 * _CAPITAL and 0.2 < _level(values / self.price) < 5
        if capital and (named or likeness >= 0.8):
            return "is an amount of the price's size that follows it"
        if not capital and likeness < 0.7:
            return ""
        logs = np.log(np.where(values > 0, values, np.nan))
        price = np.where(values > 0, self.pilot.target, np.nan)
        beyond = rank_correlation(self.pilot.residuals(others, logs), self.pilot.residuals(others, price))
        if beyond >= (0.3 if capital else 0.6 if named else 2):
            return "is an amount that follows the price beyond what the facts explain"
        sized = bool(self.areas) or _level(values) >= 4 * _CAPITAL
        if beyond >= 0.4 and sized and self._knows_the_place(logs, price, others):
            return "follows the price, and already holds what the place is worth"
        return ""

    def _knows_the_place(self, logs: Floats, price: Floats, others: list[str]) -> bool:
        """A size leaves the districts' premiums in the price. A valuation takes them out."""
        places = [name for name in others if self.facts[name].dtype == pl.String]
        rest = [name for name in others if name not in places]

        def premium(target: Floats) -> float:
            without_places, with_places = (
                robust_std(self.pilot.residuals(names, target)) for names in (rest, others)
            )
            return without_places**2 - with_places**2

        whole = premium(price)
        return (
            whole > 0.08 * robust_std(price[np.isfinite(price)]) ** 2 and premium(price - logs) < 0.25 * whole
        )

    def opinions(self, found: dict[str, Verdict]) -> dict[str, Verdict]:
        likeness = {name: self.likeness(values) for name, values in self.numbers.items()}
        suspects = [
            name for name, alike in likeness.items() if alike >= (0.5 if name in self.amounts else 0.7)
        ]
        others = [name for name in self.facts.columns if name not in (*suspects, *self.amounts, *found)]
        verdicts = {}
        for name in sorted(set(suspects) - found.keys(), key=lambda name: (-likeness[name], name))[:8]:
            named = name in self.money or says(name, "money", "price")
            if not says(name, "typical") and (why := self.opinion(self.numbers[name], named, others)):
                verdicts[name] = Verdict(OPINION, why)
        return verdicts

    def parts(self, found: dict[str, Verdict]) -> dict[str, Verdict]:
        """The columns that add up to the price or to an opinion of it, or are a fixed share of an opinion."""
        wholes = {"the price": self.price} | {
            name: self.numbers[name] for name in found if found[name].role == OPINION and name in self.numbers
        }
        amounts = {
            name: np.nan_to_num(values[:300])
            for name, values in self.numbers.items()
            if name in self.amounts or _level(values) >= 100
        }
        verdicts: dict[str, Verdict] = {}
        for title, whole in list(wholes.items())[:8]:
            role = OPINION if title in found else LEAK
            for name in _summands(whole[:300], {key: one for key, one in amounts.items() if key != title}):
                verdicts.setdefault(name, Verdict(role, f"is one of the parts that add up to {title}"))
            for name, values in amounts.items():
                if role == OPINION and name != title and _is_share(values, whole[:300]):
                    verdicts.setdefault(name, Verdict(role, f"is a fixed share of {title}"))
        return verdicts

    def halves(self, found: dict[str, Verdict]) -> dict[str, Verdict]:
        """Two amounts whose sum is an opinion, though the table lacks it: the land's and the building's."""
        large = [
            name
            for name in self.amounts
            if _level(self.numbers[name]) >= max(_CAPITAL, 0.05 * _level(self.price))
        ]
        verdicts = {}
        for pair in combinations(
            [name for name in large if name not in found or found[name].role == OPINION][:10], 2
        ):
            halves = [np.nan_to_num(self.numbers[name]) for name in pair]
            total = halves[0] + halves[1]
            better = self.likeness(total) >= max(0.8, *(self.likeness(half) + 0.01 for half in halves))
            if better and 0.2 < _level(total / self.price) < 2:
                for name, other in (pair, pair[::-1]):
                    verdicts[name] = Verdict(OPINION, f"together with {other}, is a value of the whole")
        return verdicts

    def too_good(self, found: dict[str, Verdict]) -> dict[str, Verdict]:
        """The last guard: a number without which an all but perfect fit becomes an ordinary one."""
        names = [name for name in self.pilot.blocks if name not in found]
        if (error := self._error(names)) > _TOO_GOOD:
            return {}
        varied = [name for name in names if name in self.numbers and self._is_each_rows_own(name)][:12]
        # Copies of one leak hide each other, so first go all, and then those come back that do no harm.
        honest = [name for name in names if name not in varied]
        if not varied or (ordinary := self._error(honest)) < max(2.5 * error, 0.02):
            return {}
        sized = bool(self.areas)
        causes = []
        for name in varied:
            alone = self._error([name, TIME]) <= max(1.5 * error, 0.015)
            explained = ordinary < 0.8 * self._error([])  # a size may be all that a table has
            if self._error([*honest, name]) <= ordinary / 2.5 and (sized or (alone and explained)):
                causes.append(name)
        if not causes and sized:
            causes = [name for name in varied if self._error(set(names) - {name}) >= 2.5 * error]
        why = (
            f"makes the fit too good to be true: it misses by {error:.1%} with it, and {ordinary:.0%} without"
        )
        return dict.fromkeys(causes, Verdict(LEAK, why))

    def _error(self, names: list[str] | set[str]) -> float:
        return float(np.median(np.abs(self.pilot.residuals(names))))

    def _is_each_rows_own(self, name: str) -> bool:
        """Not a district's figure or a distance, which an unsold home has too."""
        column = self.facts[name]
        if column.n_unique() < min(30, len(column) / 3) or says(name, "typical"):
            return False
        return not {"distance", "dist"} & without(name)


def _summands(whole: Floats, amounts: dict[str, Floats]) -> tuple[str, ...]:
    """The fewest columns, two to four, that add up to `whole` on most rows."""
    given = whole > 0
    if given.sum() < 20:
        return ()
    whole = whole[given]
    parts = {name: values[given] for name, values in amounts.items()}
    parts = {
        name: values
        for name, values in parts.items()
        if ((values >= 0) & (values <= whole + 1)).mean() >= 0.9 and (values == whole).mean() < 0.9
    }
    largest = sorted(parts, key=lambda name: -parts[name].mean())[:12]
    best, hits = tuple[str, ...](), 0.58
    for size in (2, 3, 4):
        for names in combinations(largest, size):
            share = float(
                (np.abs(sum(parts[name] for name in names) - whole) <= 1e-5 * whole + size / 2).mean()
            )
            if share > hits + 0.02:
                best, hits = names, share
    # Where one column is the whole on most rows and the other zero, the two prove nothing.
    return best if best and max((parts[name] == whole).mean() for name in best) < hits - 0.2 else ()


def _is_share(values: Floats, whole: Floats) -> bool:
    given = (values > 0) & (whole > 0)
    if given.sum() < 20 or len(np.unique(values[given])) < 15:
        return False
    gaps = np.log(values[given] / whole[given])
    return bool((np.abs(gaps - np.median(gaps)) <= 0.01).mean() >= 0.6)


def further_verdicts(
    facts: pl.DataFrame, price: Floats, money: set[str], areas: set[str], found: dict[str, Verdict]
) -> dict[str, Verdict]:
    """`found`, and the opinions and leaks that only a model of the other facts shows."""
    if len(price) < _FEWEST:
        return found
    with np.errstate(all="ignore"):
        study = _OpinionSearch(facts, price, money, areas)
        if study.numbers:
            for step in (study.opinions, study.parts, study.halves, study.too_good):
                found = step(found) | found
    return found
