"""Setting aside the columns that describe the deal, or repeat its date."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from homeworth.tables.fact_set import FactSet
from homeworth.tables.habits import proven_order
from homeworth.tables.roles import terms
from homeworth.tables.roles.terms import TERMS
from homeworth.tables.values.cells import map_cells, nulls
from homeworth.tables.values.facts import read_dates
from homeworth.tables.values.headers import says
from homeworth.tables.values.spelling import plain_code

_SAMPLE = 5000
_MOST_LEVELS = 200


@dataclass(frozen=True)
class DealTerms:
    """What the tables tell of each row's deal."""

    levels: pl.DataFrame  # the codes and kinds among the terms, as text
    deed: pl.Series  # the number of the deed or transaction
    parcels: pl.Series  # how many parcels that deed conveys


def take_terms(
    facts: FactSet, rows: pl.DataFrame, key: str | None, stays: bool, named: list[str]
) -> DealTerms:
    """Give the role `terms` to the columns that describe the deal, and return what they say of each row.

    `rows` is from `gather`, `key` is the id's column, and `named` are the columns that the user calls terms.
    """
    for name in facts.columns.keys() & named:
        facts.columns[name].role = TERMS
    for name, column in facts.columns.items():
        if column.role in ("feature", "unused") and (why := terms.by_name_or_values(facts.profile(name))):
            facts.set_aside(name, TERMS, why)
    for dates in [] if stays else facts.frame("date"):
        days = dates.drop_nulls().to_numpy()
        if len(days) >= 20 and np.ptp(np.quantile(days, [0.1, 0.9])) < 92:
            facts.set_aside(dates.name, TERMS, "dates the listing or the download: it spans a few weeks")
    deed, parcels = nulls(rows.height, pl.String), nulls(rows.height, pl.UInt32)
    if rows["date"].count() and not stays:
        deed, parcels = _deeds(facts, rows, key)
        _beside_the_date(facts, rows)
        for name in terms.changing_at_resale(facts.frame("category", "flag", "number"), rows):
            facts.set_aside(name, TERMS, "changes from one sale of a home to the next")
    levels = [
        map_cells(facts.text(name), plain_code).alias(name)
        for name, column in facts.columns.items()
        if column.role == TERMS and _holds_levels(facts, name)
    ]
    _recodings(facts, levels, rows)
    return DealTerms(pl.DataFrame(levels), deed, parcels)


def _holds_levels(facts: FactSet, name: str) -> bool:
    profile = facts.profile(name)
    return 0 < profile.distinct <= _MOST_LEVELS and not profile.dated and not terms.is_about_the_listing(name)


def _deeds(facts: FactSet, rows: pl.DataFrame, key: str | None) -> tuple[pl.Series, pl.Series]:
    """The number of each row's deed. The id may be that number, and then tells no parcel."""
    names = [name for name, one in facts.columns.items() if one.role in ("feature", "unused", "id", TERMS)]
    for name in sorted(names, key=lambda name: name == key):
        if (name == key and not says(name, "sale")) or not terms.may_number_deeds(facts.profile(name)):
            continue
        # Ids that never recur may number the rows, and so tell nothing of parcels.
        known = rows["parcel"].drop_nulls()
        of_parcels = not rows["parcel"].equals(rows["key"]) or (name != key and known.is_duplicated().any())
        parcel = "parcel" if of_parcels else pl.coalesce("address", pl.col("facts").cast(pl.String))
        lots = rows.select("market", "date", deed=facts.text(name), parcel=parcel)
        if terms.numbers_deeds(name, lots):
            facts.set_aside(name, TERMS, "numbers the deeds: rows that share it share their date")
            count = pl.col("parcel").drop_nulls().n_unique().over("market", "deed", "date")
            parcels = lots.select(pl.when(pl.col("deed").is_not_null() & of_parcels).then(count))
            return lots["deed"], parcels.to_series()
    return nulls(rows.height, pl.String), nulls(rows.height, pl.UInt32)


def _sample(rows: pl.DataFrame) -> pl.Series:
    return rows.select("index", "fingerprint").bottom_k(_SAMPLE, by="fingerprint")["index"]


def _beside_the_date(facts: FactSet, rows: pl.DataFrame) -> None:
    index = _sample(rows)
    dates = rows["date"].gather(index)
    starts = [column.gather(index) for column in facts.frame("date")]
    starts += [
        read_dates(facts.text(name).gather(index), proven_order(facts.profile(name).days))[0]
        for name, column in facts.columns.items()
        if column.role == TERMS and facts.profile(name).dated
    ]
    for name, fact in list(facts.specs.items()):
        if fact.kind not in ("number", "date") or name not in facts.specs:
            continue
        values = facts.values(name).gather(index)
        if terms.follows_the_date(values, dates, fact.kind == "date", says(name, "built")):
            if fact.kind == "date":
                facts.set_aside(name, TERMS, "is another date of the deal")
            else:
                facts.set_aside(name, "unused", "follows the date")
        elif fact.kind == "number" and any(
            terms.counts_days_to(values, start, dates) for start in starts[:8]
        ):
            facts.set_aside(name, TERMS, "counts the days from another date to the sale")


def _recodings(facts: FactSet, levels: list[pl.Series], rows: pl.DataFrame) -> None:
    """A code and its description are the same terms twice."""
    varied = [column for column in levels if 2 < column.n_unique() < rows.height / 10]
    if not varied:
        return
    index = _sample(rows)
    for column in facts.frame("category", "number"):
        own = column.gather(index)
        for other in varied:
            pairs = pl.DataFrame({"own": own, "other": other.gather(index)})
            if 2 < own.n_unique() == pairs["other"].n_unique() == pairs.n_unique():
                facts.set_aside(column.name, TERMS, f"says the same as {other.name}")
