"""Which rows are not to be learned from, and why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from homeworth.tables import options as why
from homeworth.tables.values.spelling import fold

Mask = NDArray[np.bool_]

_RENT = re.compile(
    r"\b(?:rent|rental|rented|lease|leased|to let|location|a louer|alquiler|arriendo|aluguel|locacao|affitto|"
    r"arrendamento|miete|huur|te huur|uthyres|wynajem|kiralik|аренда)\b|賃貸|出租|월세"
)
_BY_THE_PERIOD = r"(?i)\b(?:mo|mth|month|monthly|pcm|pm|pw|p\.m|week|wk|mois|m[eê]s|monat|maand|mån)\b|月"


@dataclass(frozen=True)
class Evidence:
    """What the screens look at, for the rows of one market."""

    # price, date, lat, lon, home, address, `key` (the id), `lot` (a hash of the row's content), `gaps` (its
    # blank facts), `size` (its main area), `street` (shared by neighbours) and `words` (after the price)
    rows: pl.DataFrame
    categories: pl.DataFrame


def screen(evidence: Evidence, keep: Sequence[str]) -> dict[str, Mask]:
    """For each reason, the priced rows that it sets aside. A row falls to the first that fits it."""
    live = np.ones(evidence.rows.height, bool)
    found = {}
    screens = {
        why.TOTAL: _totals,
        why.RENT: _rents,
        why.UNDATED: _undated,
        why.TOKEN: _tokens,
        why.REPEAT: _repeats,
        why.PACKAGE: _packages,
    }
    for reason, test in screens.items():
        if reason not in keep and live.sum() > 1:
            mask = np.zeros(len(live), bool)
            categories = evidence.categories.filter(live) if evidence.categories.width else pl.DataFrame()
            mask[live] = test(Evidence(evidence.rows.filter(live), categories))
            live &= ~mask
            found[reason] = mask
    if why.REPEAT in found and why.PACKAGE in found and found[why.PACKAGE].any():
        # The second cellar of a package looks like a repeat of the first.
        rows = evidence.rows.select("date", "price", lot=pl.Series(found[why.PACKAGE]))
        lots = found[why.REPEAT] & _where(rows, pl.col("lot").any().over("date", "price"))
        found[why.REPEAT] &= ~lots
        found[why.PACKAGE] |= lots
    return found


def _where(rows: pl.DataFrame, condition: pl.Expr) -> Mask:
    return rows.with_columns(found=condition.fill_null(False))["found"].to_numpy()


def _totals(evidence: Evidence) -> Mask:
    """A sum at the foot that has no label."""
    price = evidence.rows["price"].to_numpy()
    return (np.abs(2 * price - price.sum()) < 1e-4 * price) & (len(price) > 5)


def _rents(evidence: Evidence) -> Mask:
    """Rows that say they are let, and whose prices are far below the others'."""
    price = evidence.rows["price"].to_numpy()
    marks = [_where(evidence.rows, pl.col("words").str.contains(_BY_THE_PERIOD))]
    for column in evidence.categories:
        levels = [
            level for level in column.drop_nulls().unique().sort().head(100) if _RENT.search(fold(level))
        ]
        marks += [(column == level).fill_null(False).to_numpy() for level in levels]
    rents = np.zeros(len(price), bool)
    for marked in marks:
        if 0 < marked.mean() <= 0.9:
            level = np.quantile(price[~marked], 0.75)
            if np.median(price[marked]) < level / 20:
                rents |= marked & (price < level / 5)
    return rents


def _tokens(evidence: Evidence) -> Mask:
    """Prices too low to be a market's: far below the usual, and beyond the market's own spread."""
    logs = np.log(evidence.rows["price"].to_numpy())
    real = logs[logs > np.quantile(logs, 0.75, method="lower") - np.log(100)]
    low, middle, high = np.quantile(real, [0.25, 0.5, 0.75])
    cut = middle - max(np.log(40), 3.5 * (high - low) / 1.35)
    # A cluster of its own under a wide gap, such as unlabelled rents, would otherwise widen that spread.
    ordered = np.sort(logs)
    gaps = np.diff(ordered[: len(ordered) // 2 + 1])
    if len(ordered) >= 30 and len(wide := np.flatnonzero(gaps > np.log(6))):
        under, over = np.split(ordered, [wide[-1] + 1])
        if np.median(over) - np.median(under) > np.log(50):
            cut = max(cut, under[-1] + 1e-9)
    return (logs < cut) & (len(real) >= 4)


def _repeats(evidence: Evidence) -> Mask:
    """One sale listed again. The fullest copy stays."""
    rows = evidence.rows.with_row_index("at")
    candidates = rows.filter(pl.col("home").is_not_null() & pl.col("home").is_duplicated())
    ordered = candidates.sort("gaps", "lot", "key", "at")
    sale = ("home", "price", "date", "size")
    # Without dates, listings with ids of their own may be identical rooms in one building.
    apart = "address" if rows["date"].null_count() < rows.height else "key"
    same_id = pl.col("key").is_not_null() & ~pl.struct(*sale, "key").is_first_distinct()
    again = ordered.filter(same_id | ~pl.struct(*sale, apart).is_first_distinct())
    return np.isin(np.arange(rows.height), again["at"].to_numpy())


def _packages(evidence: Evidence) -> Mask:
    """One price on several lots sold together. A row with nearly all their area is the sale, and stays."""
    rows = evidence.rows.with_row_index("at").filter(pl.col("date").is_not_null())
    packaged = np.zeros(evidence.rows.height, bool)
    days = rows["date"].unique().sort()
    if len(days) < 2 or (len(days) > 2 and days.diff().min() >= 28):  # type: ignore[operator]
        return packaged  # within a month, equal prices are everyday
    sale = ("date", "price")
    rows = rows.with_columns(
        together=pl.len().over(sale).cast(pl.Float64),
        that_day=pl.len().over("date").cast(pl.Float64),
        that_price=pl.len().over("price").cast(pl.Float64),
    )
    # How many others would share a row's day and price if the two had nothing to do with each other.
    chance = (pl.col("that_price") - 1) * (pl.col("that_day") - 1) / rows.height
    expected, seen = rows.select(chance.sum(), (pl.col("together") - 1).sum()).row(0)
    beyond_chance = seen > 3 * expected + 20
    near = (pl.col("lat").max() - pl.col("lat").min() + pl.col("lon").max() - pl.col("lon").min()).over(
        sale
    ) < 5e-4
    neighbours = pl.col("street").is_not_null() & (pl.len().over(*sale, "street") > 1)
    linked = neighbours | (near & (pl.col("lat").null_count().over(sale) == 0))
    if beyond_chance:
        linked |= chance < 0.25 * (pl.col("together") - 1)
    lots = rows.filter(pl.col("together") > 1).filter(linked)
    size = pl.col("size").fill_null(0)
    main = (size > 0) & (size >= 0.8 * size.sum().over(sale))
    packaged[lots.filter(~main)["at"].to_numpy()] = True
    return packaged


def _undated(evidence: Evidence) -> Mask:
    """Among dated sales, one without a date may be decades old."""
    undated = evidence.rows["date"].is_null().to_numpy()
    return undated & (not undated.all())
