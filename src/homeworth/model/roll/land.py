"""What each parcel's land is worth. It is learned from the model's sales, and never from the roll's table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats
from homeworth.model.roll.hybrid import BuiltSales, Hybrid
from homeworth.model.roll.surface import Surface
from homeworth.numerics.robust import robust_std, winsorised
from homeworth.study.time_trend import Trend

FEWEST_BUILT, FEWEST_VACANT = 30, 3  # sales
MOST_SALES, MOST_FITTED = 60_000, 4000  # the latest that place is learned from; a sample, for the rest
ROUNDS = 5
WILD = 2.7  # robust standard deviations, at which residuals are clipped
VACANT_DOUBT = 0.4  # how far, in logs, the level that built sales imply may be off
MOST_OF_VALUE = 0.95  # a building that stands is worth something


@dataclass(frozen=True)
class VacantSales:
    """How far the prices of bare land lay from what the built sales imply, in logs."""

    surface: Surface
    shift: float
    local: Floats  # each sale's own distance from that

    @staticmethod
    def learn(sales: pl.DataFrame, misses: Floats) -> "VacantSales":
        """Prices that scatter widely hide torn-down houses and other uses, however many they are.

        So half of their scatter counts as doubt about their level.
        """
        median, misses = np.median(misses), _tamed(misses)
        scatter = robust_std(misses)
        trust = VACANT_DOUBT**2 / (VACANT_DOUBT**2 + scatter**2 / 4 + (scatter**2 + 0.03) / len(misses))
        return VacantSales(Surface(sales), float(trust * median), trust * (misses - median))

    def at(self, parcels: pl.DataFrame) -> Floats:
        """The correction for each parcel. Land prices are noisy, so a place needs several to stand out."""
        return self.shift + self.surface.weights(parcels).mean(self.local, doubt=5)


@dataclass(frozen=True)
class LandValues:
    """Land's worth at one date, as a smooth function of a parcel's place and the size of its lot."""

    hybrid: Hybrid
    surface: Surface
    premiums: Floats  # what its place added to each built sale's log price
    shares: Floats  # of land in each built sale
    typical_lot: float
    usual_lots: dict[str, float]  # for each kind that mostly has a lot: its median, in logs over the typical
    roominess: Floats  # each built sale's log lot, less the median of its kind
    level: float  # the log of a typical price at the date
    vacant: VacantSales | None

    @staticmethod
    def learn(sales: pl.DataFrame, facts: pl.DataFrame, as_of: float | None) -> "LandValues | None":
        """`sales` is the layout's view with `price` and `date`, and `facts` the building's other facts.

        None where too few sales have both a lot and a floor area.
        """
        with_lots = sales.drop_nulls(["area", "kind"]).filter(
            pl.col("lot").is_not_null().mean().over("kind") >= 0.5
        )
        sales = sales.with_row_index("position").drop_nulls("lot")
        latest = sales.drop_nulls("area").sort("date", "position", nulls_last=False).tail(MOST_SALES)
        if latest.height < FEWEST_BUILT:
            return None
        typical = latest.select(pl.median("lot", "area", "price")).row(0, named=True)
        lot, area, price = (latest[name].to_numpy() / typical[name] for name in ("lot", "area", "price"))
        built = BuiltSales.of(np.log(lot), area, facts[latest["position"]] if facts.width else facts)
        logs, days, surface = np.log(price), _days(latest), Surface(latest)
        weights = surface.weights(latest).without_own()
        sample = np.arange(0, latest.height, latest.height // MOST_FITTED + 1)
        trend, place, hybrid = Trend.learn(days[sample], logs[sample]), np.zeros(latest.height), None
        for _ in range(ROUNDS):  # the coefficients, time and place, each given the other two
            rest = logs - trend.at(days) - place
            hybrid = Hybrid.fit(built.take(sample), place[sample], rest[sample], hybrid)
            misses = logs - np.log(hybrid.total(built, place))
            trend = Trend.learn(days[sample], (misses - place)[sample])
            premiums = _tamed(misses - trend.at(days))
            place = weights.mean(premiums)
        assert hybrid is not None
        shares = hybrid.land(built.lot, place) / hybrid.total(built, place)
        today = trend.at(np.array([days.max() if as_of is None else as_of]))[0]
        level = float(np.log(typical["price"]) + today)
        log_lot = (pl.col("lot") / typical["lot"]).log()
        usual_lots = dict(with_lots.group_by("kind").agg(log_lot.median()).iter_rows())
        roominess = _tamed(latest.select(log_lot - log_lot.median().over("kind")).to_series().to_numpy())
        land = LandValues(
            hybrid, surface, premiums, shares, typical["lot"], usual_lots, roominess, level, None
        )
        return land._with_vacant(
            sales.filter("vacant", pl.col("date").fill_null(np.inf) >= days.min()), trend, today
        )

    def _with_vacant(self, sales: pl.DataFrame, trend: Trend, today: float) -> "LandValues":
        """A lot that sold for more than it would with a usual house on it was no bare lot for a house."""
        worth, share = self._implied(sales)
        prices = sales["price"].to_numpy() * np.exp(today - trend.at(_days(sales, trend.days[-1])))
        plausible = prices < worth / share
        if plausible.sum() < FEWEST_VACANT:
            return self
        return replace(
            self, vacant=VacantSales.learn(sales.filter(plausible), np.log(prices / worth)[plausible])
        )

    def _implied(self, parcels: pl.DataFrame) -> tuple[Floats, Floats]:
        """By the built sales alone: the worth of each lot, and the usual share of land around it.

        A house whose lot is not on file is given one like those of its kind around it.
        """
        weights, share = self.surface.weights(parcels), np.mean(self.shares)
        usual = (
            parcels["kind"].replace_strict(self.usual_lots, default=None, return_dtype=pl.Float64).to_numpy()
        )
        place, lot = weights.mean(self.premiums), np.log(parcels["lot"].to_numpy() / self.typical_lot)
        lot = np.where(np.isnan(lot), usual + weights.mean(self.roominess), lot)
        return np.exp(self.level + place) * self.hybrid.land(lot, place), share + weights.mean(
            self.shares - share
        )

    def of(self, parcels: pl.DataFrame, value: Floats) -> Floats:
        """The land in each value. A parcel with no lot of its own, such as a flat, gets the local share."""
        worth, share = self._implied(parcels)
        land = np.where(np.isnan(worth), share * value, worth)
        return np.minimum(land * np.exp(self.vacant.at(parcels) if self.vacant else 0), MOST_OF_VALUE * value)

    def summary(self) -> dict[str, Any]:
        """What the split rests on, as plain data."""
        return {
            "method": "extraction",
            "built_sales": len(self.shares),
            "vacant_sales": len(self.vacant.local) if self.vacant else 0,
            "vacant_factor": float(np.exp(self.vacant.shift)) if self.vacant else None,
            "taper": self.hybrid.taper,
        }


@dataclass(frozen=True)
class LandShare:
    """Allocation: the office's own share of every built parcel's value."""

    share: float

    def of(self, parcels: pl.DataFrame, value: Floats) -> Floats:
        """The land in each value."""
        return self.share * value

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        return {"method": "allocation", "share": self.share}


def _days(sales: pl.DataFrame, undated: float | None = None) -> Floats:
    """A sale without a date counts as one of the latest."""
    return sales["date"].fill_null(undated or sales["date"].max() or 0).to_numpy()


def _tamed(misses: Floats) -> Floats:
    return winsorised(misses, WILD, float(np.median(misses)))
