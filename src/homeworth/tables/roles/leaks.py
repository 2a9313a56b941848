"""Columns that are worked out from the price, alone or with one other, or that plainly restate it."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Mask
from homeworth.numerics.robust import rank_correlation
from homeworth.tables.values.amounts import read_amount
from homeworth.tables.values.headers import says
from homeworth.tables.values.units import MULTIPLIERS, header_currency

LEAK, OPINION = "leak", "opinion"

_SAMPLE = 300
_GLANCE = 24  # rows on which every pair of columns is tried first
_FEWEST = 6
_MOST_ROWS = 0.6  # the share of rows on which a rule must hold
_TIMES = "|".join(sorted([*MULTIPLIERS, "m"], key=len, reverse=True))
_AMOUNT = re.compile(rf"(?i)\d{{1,3}}(?: \d{{3}})+|\d+(?:[.,']\d+)*(?: ?(?:{_TIMES})(?![a-z\d]))?")


@dataclass(frozen=True)
class Verdict:
    """Why a column is set aside."""

    role: str  # LEAK or OPINION
    why: str
    paired: bool = False  # whether it takes a second column to give the price back


def is_measure(name: str) -> bool:
    """Whether the header names a size or another physical fact, and no money."""
    return says(name, "physical") and not says(name, "price", "money", "opinion", "rate")


def _rounding(values: Floats) -> float:
    """Half the last digit that a column shows."""
    given = values[np.isfinite(values)][:_SAMPLE]
    return next(
        (step / 2 for step in (1, 0.1, 0.01) if np.allclose(given / step, np.round(given / step), 0, 1e-6)), 0
    )


def _holds(guess: Floats, price: Floats, slack: Floats, scaled: bool) -> Mask:
    """Which columns of `guess` are the price on most rows: exactly, or if `scaled` times a constant."""
    gap = np.log(guess / price[:, None])
    given = np.isfinite(gap)
    count = given.sum(axis=0)
    if scaled:
        ordered = np.sort(np.where(given, gap, np.inf), axis=0)
        gap = gap - ordered[count // 2, np.arange(gap.shape[1])]
    hits = (np.abs(gap) <= np.minimum(slack, 0.03) + 0.002).sum(axis=0)
    return (count >= max(_FEWEST, len(price) // 3)) & (hits >= np.where(count < 15, 0.9, _MOST_ROWS) * count)


class _LeakSearch:
    """The numeric columns of one market, with the rows in the order of their fingerprints."""

    def __init__(self, numbers: pl.DataFrame, price: Floats, money: set[str]) -> None:
        self.numbers, self.price, self.money = numbers, price, money
        self.names = numbers.columns
        self.rounding = np.array(
            [_rounding(column.drop_nulls().head(_SAMPLE).to_numpy()) for column in numbers]
        )
        self.common = numbers.head(_SAMPLE).to_numpy()

    def rows_of(self, name: str) -> tuple[Floats, Floats]:
        """All columns and the price, on rows where this column is filled and not zero."""
        filled = self.numbers[name].fill_null(0).to_numpy() != 0
        index = np.flatnonzero(filled)[:_SAMPLE]
        dense = len(index) == len(self.common) and index[-1] == len(index) - 1
        return self.common if dense else self.numbers[index].to_numpy(), self.price[index]

    def alone(self, name: str, values: Floats, price: Floats) -> Verdict | None:
        """The verdict from a column's header and its own rank correlation with the price."""
        enough = len(price) >= _FEWEST and len(np.unique(price)) > 3
        likeness = rank_correlation(values, price) if enough else 1.0
        priced = says(name, "price") and not says(name, "typical")
        if enough and (np.abs(values / price - 1) < 1e-3).mean() >= 0.95:
            return Verdict(LEAK, "is a copy of the price")
        of_money = priced or re.search(r"(?i)^\W*[$€£]|\bp?ps[fmq]|単価|单价|單價|단가", name)
        if says(name, "rate") and of_money and not says(name, "typical"):
            return Verdict(LEAK, "is the price divided by a size")
        if (
            says(name, "opinion")
            and (likeness >= 0.3 or np.median(values) >= 5000)
            and (likeness >= 0.5 or np.median(values / price) > 0.02)
        ):
            return Verdict(OPINION, "is another opinion of the price")
        if priced and not says(name, "period") and likeness >= 0.7 and 0.5 < np.median(values / price) < 2:
            return Verdict(OPINION, "is another opinion of the price")
        if not enough or is_measure(name):
            return None
        slack = self.rounding[self.names.index(name)] / np.abs(values)
        if _varied(price) and _holds(values[:, None], price, slack[:, None], scaled=True)[0]:
            return Verdict(LEAK, "is a fixed share or multiple of the price")
        if len(price) >= 20 and abs(likeness) >= 0.995:
            return Verdict(LEAK, "rises and falls with the price exactly")
        if priced and likeness >= 0.75:
            return Verdict(LEAK, "is the same price for another period or in another form")
        if len(price) < 20:
            return None
        money = name in self.money or says(name, "money")
        alike = 0.5 < np.median(values / price) < 2 and (money or np.median(price) > 20_000)
        if likeness >= (0.88 if alike else 0.92 if money else 2):
            return Verdict(OPINION, "is an amount of money that follows the price closely")
        if _few_multiples(values, price):
            if alike and np.median(price) > 20_000:
                return Verdict(OPINION, "is often the price itself, and else near it")
            return Verdict(LEAK, "is one of a few multiples of the price, as a total or a deposit is")
        return None

    def partner(self, position: int, table: Floats, price: Floats) -> tuple[int, str] | None:
        """Another column that, with this one, gives the price back; and how."""
        others = np.flatnonzero(np.arange(table.shape[1]) != position)
        for rows in (_GLANCE, _SAMPLE):
            own, other = table[:rows, [position]], table[:rows, others]
            slack = self.rounding[position] / np.abs(own) + np.zeros_like(other)
            # A partner that is rounded too, such as a size, adds its own error.
            slack += np.minimum(self.rounding[others] / np.abs(other), 0.005)
            forms = {
                "times": (own * other, slack, True),
                "over": (own / other, slack, True),
                "under": (other / own, slack, True),
                "less": (own - other, slack * 0, False),
                "from": (other - own, slack * 0, False),
                "plus": (own + other, slack * 0, False),
                "off": (other * (1 - own / 100), slack * 0, False),
                "over by": (other * (1 + own / 100), slack * 0, False),
                "share": (other * (1 - own), slack * 0, False),
            }
            passed = {form: _holds(guess, price[:rows], *rest) for form, (guess, *rest) in forms.items()}  # type: ignore[arg-type]
            # The partner alone must not do as well, as a copy of the price would with any small number.
            alone = _holds(other, price[:rows], slack, scaled=True)
            found = np.any(list(passed.values()), axis=0) & ~alone
            if rows == _SAMPLE and found.any():
                at = int(found.argmax())
                return int(others[at]), next(form for form, holds in passed.items() if holds[at])
            if not len(others := others[found]):
                break
        return None

    def derivedness(self, position: int, other: int) -> tuple[float, ...]:
        """Of two columns that give the price together, the higher is the one worked out from it."""
        name = self.names[position]
        named = bool(header_currency(name)) or says(name, "price", "rate", "money") or name in self.money
        rest = [at for at in range(min(len(self.names), 100)) if at not in (position, other)]
        # A real size goes with the number of rooms and the like. A ratio to it goes with less.
        ties = [abs(rank_correlation(self.common[:, position], self.common[:, at])) for at in rest]
        likeness = rank_correlation(self.common[:, position], self.price[:_SAMPLE])
        return (
            says(name, "rate"),
            named,
            not says(name, "physical"),
            -self.rounding[position],
            -round(max(ties, default=0), 1),
            -likeness,
        )


def _is_total(name: str, position: int, table: Floats, price: Floats) -> bool:
    """Whether a column is the price plus other columns, or says `total` and is always a little more."""
    extra = table[:, position] - price
    if len(price) < 20 or (extra >= 0).mean() < 0.95 or (extra > 0).mean() < 0.5:
        return False
    if "total" in name.lower() and not says(name, "opinion", "physical"):
        return rank_correlation(table[:, position], price) >= 0.7 and bool(np.median(extra / price) < 2)
    fees = np.nan_to_num(np.delete(table, position, axis=1))
    fees = fees[:, ((fees >= 0) & (fees <= extra[:, None] + 1)).mean(axis=0) >= 0.95]
    if not 0 < fees.shape[1] <= len(price) / 3 or np.abs(extra).max() + np.abs(fees).max() > 1e100:
        return False
    added = fees[:, np.linalg.lstsq(fees, extra, rcond=None)[0] > 0.5].sum(axis=1)
    close = np.abs(added - extra) <= 0.001 * extra + 2e-4 * price
    return bool(close[extra > 0].mean() >= _MOST_ROWS and added.any())


def _few_multiples(values: Floats, price: Floats) -> bool:
    """Whether a few exact ratios to the price cover most rows, and far more than among strangers' prices."""

    def covered(prices: Floats) -> float:
        ratios = values / prices
        ratios = ratios[ratios >= 0.4]
        counts = np.unique(np.round(np.log(ratios) * 500), return_counts=True)[1]
        return float(np.sort(counts[counts > 2])[-8:].sum() / len(prices))

    return len(np.unique(values)) >= 15 and covered(price) >= max(0.4, 3 * covered(np.roll(price, 1)))


def _varied(price: Floats) -> bool:
    """Where most prices are the same, any steady column would pass for a multiple of them."""
    return bool((np.abs(np.log(price / np.median(price))) <= 0.035).mean() < 0.4)


def numeric_leaks(numbers: pl.DataFrame, price: Floats, money: set[str]) -> dict[str, Verdict]:
    """Judge the numeric facts. The rows must come in the order of their fingerprints."""
    if not numbers.width:
        return {}
    search = _LeakSearch(numbers, price, money)
    found: dict[str, Verdict] = {}
    pairs = []
    with np.errstate(all="ignore"):
        for position, name in enumerate(search.names):
            table, prices = search.rows_of(name)
            if not len(prices):
                continue
            if _is_total(name, position, table, prices):
                found[name] = Verdict(LEAK, "is a total that includes the price")
            elif verdict := search.alone(name, table[:, position], prices):
                found[name] = verdict
            varied = len(np.unique(table[:, position])) >= _FEWEST and _varied(prices)
            if varied and (partner := search.partner(position, table, prices)):
                pairs.append((position, *partner))
    for position, other, form in pairs:
        name, partner_name = search.names[position], search.names[other]
        if says(name, "opinion") or (partner_name in found and found[partner_name].role == LEAK):
            continue
        with_opinion = partner_name in found and name not in found
        if form in ("over", "less", "off", "over by", "share") or with_opinion:
            derived = not is_measure(name)
        else:
            derived = form not in ("under", "from") and search.derivedness(
                position, other
            ) >= search.derivedness(other, position)
        if derived and (name not in found or (form == "less" and found[name].role == OPINION)):
            found[name] = Verdict(LEAK, f"gives the price back together with {partner_name}", paired=True)
    return found


def is_price_band(levels: pl.Series, price: Floats) -> bool:
    """Whether a column cuts the prices into adjoining bands, as `budget`, `mid` and `luxury` would."""
    bands = pl.DataFrame({"level": levels, "price": price}).drop_nulls()
    if bands.height < 30:
        return False
    ends = bands.group_by("level").agg(low=pl.min("price"), high=pl.max("price")).sort("low", "high")
    if not 2 <= ends.height <= bands.height / 5 or (
        ends.height == 2 and ends["low"][1] > 1.1 * ends["high"][0]
    ):
        return False
    spread = (ends["high"] > ends["low"]).sum() >= 2
    return bool(spread and (ends["low"][1:] >= ends["high"][:-1]).all())


def names_own_price(text: pl.Series, price: Floats) -> bool:
    """Whether a column of text, once scrubbed, still has its row's price more often than another row's."""
    index = text.str.contains(r"\d\d").arg_true().head(1000)
    own = chance = 0
    prices = price[index.to_numpy()]
    for cell, *candidates in zip(text.gather(index), prices, np.roll(prices, 1), strict=True):
        words = _AMOUNT.findall(unicodedata.normalize("NFKC", cell[:2000]))
        amounts = [amount for word in words if (amount := read_amount(word, True))]
        values = np.array([(one.dot, one.comma) for one in amounts])
        first, second = (
            (np.abs(values / one - 1) < (0.005 if one > 5000 else 1e-6)).any() for one in candidates
        )
        own, chance = own + first, chance + second
    return own >= max(3, 0.01 * len(index)) and own > 3 * chance + 2
