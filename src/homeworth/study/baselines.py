"""What a person would guess from earlier sales, without a model.

`known` and `later` have `price`, `date`, `market` and `home`. Nothing reads the prices of `later`.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from homeworth.arrays import Floats

FEWEST_NEARBY = 5  # sales that make a place's own median
_RECENT_DAYS, _RECENT_SALES = 365, 100
_INDEX_DAYS, _INDEX_SALES = 182, 30


def _medians(recent: pl.DataFrame, rows: pl.DataFrame, place: str | None) -> Floats:
    """The median price of each row's place, or of its market where the place has too few sales."""
    found = np.full(rows.height, np.nan)
    for keys in (["market"], *([["market", place]] if place else [])):
        groups = recent.drop_nulls(keys[1:]).group_by(keys).agg(typical=pl.median("price"), sales=pl.len())
        groups = groups.filter(pl.col("sales") >= (FEWEST_NEARBY if keys[1:] else 1))
        matched = rows.select(keys).join(groups, keys, "left", nulls_equal=True, maintain_order="left")
        found = np.where(matched["typical"].is_null(), found, matched["typical"].to_numpy())
    return found


def local_median(
    known: pl.DataFrame, later: pl.DataFrame, places: Sequence[str]
) -> tuple[Floats, str | None]:
    """The last year's median price in each row's place, and which of the columns `places` that goes by.

    The column is the one whose medians, taken from four in five of those sales, best tell the fifth.
    """
    date = pl.col("date")
    last_year = date > date.max().over("market") - _RECENT_DAYS
    latest = date.rank("min", descending=True).over("market") <= _RECENT_SALES
    recent = known.filter(last_year | latest).sort("date", "price")
    fifth = np.arange(recent.height) % 5 == 0
    taught, tried = recent.filter(~fifth), recent.filter(fifth)

    def error(place: str | None) -> float:
        return float(np.nansum(np.abs(np.log(_medians(taught, tried, place) / tried["price"].to_numpy()))))

    best = min([None, *places], key=error)
    return _medians(recent, later, best), best


def last_sale(known: pl.DataFrame, later: pl.DataFrame) -> Floats:
    """Each home's last price, moved as the market's median has moved since. NaN for a home with none."""
    carried = []
    for sales in known.sort("date", "price").partition_by("market"):
        days, log = sales["date"].to_numpy(), sales["price"].log()
        dates = np.unique(days // 30) * 30 + 15
        levels = [_level(days, log, day) for day in dates]
        now = _level(days, log, days[-1])
        moved = sales.with_columns(carried=(log + now - np.interp(days, dates, levels)).exp())
        carried.append(
            moved.drop_nulls("home").unique("home", keep="last").select("market", "home", "carried")
        )
    homes = later.select("market", "home")
    matched = homes.join(
        pl.concat(carried), ["market", "home"], "left", nulls_equal=True, maintain_order="left"
    )
    return matched["carried"].to_numpy()


def _level(days: Floats, log: pl.Series, day: float) -> float:
    """The median log price of the half year around a day, or of the nearest sales if those are few."""
    first, end = np.searchsorted(days, [day - _INDEX_DAYS / 2, day + _INDEX_DAYS / 2])
    if (lacking := _INDEX_SALES - (end - first)) > 0:
        first = int(np.clip(first - lacking // 2, 0, max(len(days) - _INDEX_SALES, 0)))
        end = first + _INDEX_SALES
    return float(np.median(log.to_numpy()[first:end]))
