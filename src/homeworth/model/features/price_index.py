"""The price level over time, for each market, and how it is carried forward."""

from dataclasses import dataclass

import numpy as np

from homeworth.arrays import Floats, Ints
from homeworth.model.features.encoding import DAYS_A_YEAR
from homeworth.model.features.splines import Block, Design, Grid, Kind
from homeworth.money import iso_date

STEPS = ((4.0, Kind.TREND), (1.0, Kind.YEAR), (1 / 6, Kind.MONTH))  # years between knots
CARRIED_YEARS = 5
FADING_YEARS = 1.5  # how long a trend is trusted to go on
YEARLY_DRIFT = 0.05  # how far, in log price, a market typically strays from its trend in a year


@dataclass(frozen=True)
class PriceIndex:
    """One market's level, in z-scores, at dates from its first sale to some years after its last."""

    years: Floats
    level: Floats
    last: float  # the date of the last sale; NaN for a market without dates

    def at(self, years: Floats) -> Floats:
        """The level at these dates, and at the last sale's for NaN."""
        return np.interp(np.where(np.isnan(years), np.nan_to_num(self.last), years), self.years, self.level)


def time_drift(years: Floats, first: float, last: float) -> tuple[Floats, dict[int, str]]:
    """The spread in log price to add for dates outside those seen, and notes for the rows far outside."""
    outside = np.nan_to_num(np.maximum(np.maximum(years - last, first - years), 0))
    notes = {
        row: f"The date is {outside[row]:.1f} years outside the sales that the model knows "
        f"({iso_date(first * DAYS_A_YEAR)} to {iso_date(last * DAYS_A_YEAR)}), so the range is wider."
        for row in np.flatnonzero(outside > 1.5).tolist()
    }
    return YEARLY_DRIFT * np.maximum(outside - 0.25, 0) ** 0.85, notes


def index_at(indexes: list[PriceIndex], years: Floats, market: Ints) -> Floats:
    """The level of each row's own market."""
    level = np.zeros(len(years))
    for number in np.unique(market):
        level[market == number] = indexes[number].at(years[market == number])
    return level


@dataclass(frozen=True)
class Calendar:
    """The formula's columns for time. A trend bridges the months that have few sales or none."""

    first: Floats  # for each market
    last: Floats
    grids: list[Grid]

    @staticmethod
    def learn(years: Floats, market: Ints, markets: int) -> "Calendar":
        """Count the knots back from each market's last sale."""
        first, last = np.full((2, markets), np.nan)
        np.fmin.at(first, market, years)
        np.fmax.at(last, market, years)
        before = (years - last[market])[:, None]
        return Calendar(first, last, [Grid.learn(before / step, market) for step, _ in STEPS])

    def design(self, years: Floats, market: Ints) -> Design:
        """The columns for these dates."""
        before, span = years - self.last[market], (self.last - self.first)[market]
        blocks = [
            grid.block(before[:, None] / step, market, kind)
            for grid, (step, kind) in zip(self.grids, STEPS, strict=True)
        ]
        markets = len(self.last)
        trend = np.nan_to_num(before + span / 2)[:, None]
        blocks.append(Block(market[:, None], trend, np.full(markets, Kind.TREND)))
        turn = 2 * np.pi * years
        waves = np.nan_to_num(np.column_stack([np.sin(turn), np.cos(turn)])) * (span[:, None] > 1.5)
        blocks.append(Block(2 * market[:, None] + np.arange(2), waves, np.full(2 * markets, Kind.SEASON)))
        undated = np.where(np.isnan(years) & ~np.isnan(span), market, -1)
        return Design.of([*blocks, Block.levels(undated, markets, Kind.TREND)])

    def index(self, coefficients: Floats, market: int, sold: Floats) -> PriceIndex:
        """Tabulate a market's index, with a mean of zero over the dates `sold`, and carry it forward."""
        first, last = float(self.first[market]), float(self.last[market])
        if np.isnan(last):
            return PriceIndex(np.zeros(1), np.zeros(1), np.nan)
        past = np.linspace(first, last, min(int((last - first) * 24), 5000) + 2)
        ahead = np.arange(1, 24 * CARRIED_YEARS + 1) / 24
        years = np.concatenate([past, last + ahead])
        design = self.design(years, np.full(len(years), market))
        season = design.matrix @ (coefficients * (design.kinds == Kind.SEASON))
        level = (design.matrix @ coefficients - season)[: len(past)]
        recent = np.exp((past - last) / FADING_YEARS)
        before = past - np.average(past, weights=recent)
        slope = np.sum(recent * before * level) / (np.sum(recent * before**2) + 0.02 * recent.sum())
        carried = level[-1] + slope * FADING_YEARS * (1 - np.exp(-ahead / FADING_YEARS))
        level = np.concatenate([level, carried]) + season
        return PriceIndex(years, level - np.interp(sold[~np.isnan(sold)], years, level).mean(), last)
