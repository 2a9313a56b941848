"""How prices moved over the time of a study, so that each can be adjusted to the valuation date."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats
from homeworth.numerics.regression import regress

YEAR = 365.25  # days
SALES_A_PIECE = 150  # that each straight piece of a trend rests on
MOST_PIECES = 40
SHORTEST = 60  # days of sales, under which no trend can be told


@dataclass(frozen=True)
class Trend:
    """A broken line of log price levels at some days, counted from 1970."""

    days: Floats
    levels: Floats

    @staticmethod
    def steady(yearly: float, first: float, last: float) -> "Trend":
        """A compound rate a year, from one day to another."""
        days = np.array([first, last + 1])
        return Trend(days, np.log1p(yearly) * (days - first) / YEAR)

    @staticmethod
    def learn(days: Floats, levels: Floats) -> "Trend":
        """The median of `levels` over time, in pieces of half a year or more that hold equally many sales."""
        order = np.lexsort((levels, days))  # so that rounding does not hang on the order of the rows
        days, levels = days[order], levels[order]
        pieces = int(np.clip(min(len(days) / SALES_A_PIECE, 2 * np.ptp(days) / YEAR), 1, MOST_PIECES))
        knots = np.unique(np.quantile(days, np.linspace(0, 1, pieces + 1)))
        design = np.column_stack([np.interp(days, knots, unit) for unit in np.eye(len(knots))])
        flat = np.full(len(knots), np.median(levels))
        return Trend(knots, regress(design, levels, prior=flat, huber=0.1, rounds=30).coefficients)

    def at(self, days: Floats) -> Floats:
        """The level. Outside the sales it goes on at the slope of their nearest year, for a year at most."""
        first, last = self.days[0], self.days[-1]
        span = min(YEAR, last - first) or 1.0
        inner = np.interp([first + span, last - span], self.days, self.levels)
        before, after = YEAR / span * (self.levels[[0, -1]] - inner) + self.levels[[0, -1]]
        return np.interp(days, [first - YEAR, *self.days, last + YEAR], [before, *self.levels, after])

    def factors(self, days: Floats, as_of: float) -> Floats:
        """What a price of each of these days is multiplied by, to stand at the day `as_of`."""
        return np.exp(self.at(np.array([as_of])) - self.at(days))

    def yearly(self, first: float, last: float) -> float:
        """The compound rate a year between two days."""
        start, end = self.at(np.array([first, last]))
        return float(np.expm1((end - start) * YEAR / (last - first))) if last > first else 0.0
