"""Telling which rows are one home, and which are neighbours."""

import re

import polars as pl

from homeworth.tables.roles.kinds import is_postcode
from homeworth.tables.roles.personal import ADDRESS
from homeworth.tables.roles.survey import Survey
from homeworth.tables.values.cells import convert, nulls
from homeworth.tables.values.spelling import fold, header_key, level_key

_SHORT = {
    "street": "st", "avenue": "ave", "road": "rd", "drive": "dr", "lane": "ln", "boulevard": "blvd",
    "court": "ct", "place": "pl", "north": "n", "south": "s", "east": "e", "west": "w",
    "unit": "", "apt": "", "apartment": "",
}  # fmt: skip


def _address_key(cell: str) -> str:
    return " ".join(filter(None, (_SHORT.get(word, word) for word in re.findall(r"\w+", fold(cell)))))


def _street_key(cell: str) -> str:
    """The street without the house number before it, or the flat after it."""
    words = _address_key(re.split(r",|#|(?i:\b(?:apt|unit)\b)", cell)[0]).split()
    return " ".join(
        words[1:]
        if len(words) > 1 and words[0][0].isdecimal()
        else words[:-1]
        if words[1:] and words[-1][0].isdecimal()
        else words
    )


def _joined(parts: list[pl.Series]) -> pl.Series:
    frame = pl.DataFrame([part.alias(str(position)) for position, part in enumerate(parts)])
    return frame.select(
        pl.concat_str(pl.all(), separator="|", ignore_nulls=True).replace("", None)
    ).to_series()


def address_keys(survey: Survey) -> tuple[pl.Series, pl.Series]:
    """For each row, a key of its address (if that has a house number) and one of its street or block."""
    cells, nothing = survey.table.cells, nulls(len(survey.table), pl.String)
    profiles = survey.habits.profiles
    parts = [one for one in profiles if survey.personal.get(one.header) == ADDRESS and not one.says("person")]
    parts = [one for one in parts if "mail" not in header_key(one.header)]
    areas = [one for one in profiles if is_postcode(one) or header_key(one.header) in ("city", "town")]
    area = [convert(cells[one.header], level_key, pl.String)[0] for one in areas[:1]]
    home = street = nothing
    if parts:
        address = _joined([convert(cells[one.header], _address_key, pl.String)[0] for one in parts])
        home = _joined([address, *area]).set(~address.str.contains(r"\d").fill_null(False), None)
    if block := next((one for one in profiles if one.says("block") and one.distinct > 10), None):
        street = convert(cells[block.header], level_key, pl.String)[0]
    elif named := [one for one in parts if not one.bare and one.given > one.rows / 2]:
        street = convert(cells[max(named, key=lambda one: one.word_counts).header], _street_key, pl.String)[0]
        street = _joined([street, *area]).set(street.is_null(), None)
    return home, street


def home_keys(rows: pl.DataFrame, stays: bool) -> pl.Series:
    """A key that rows of one home share, and that tells nothing about it.

    `rows` has `market`, `key` (the id), `address`, `lat`, `lon`, `size`, and `facts` and `lot`: hashes of the
    facts alone and of the whole row. Rows are linked by any of these that is telling in this table.
    """
    address = pl.col("address")
    again = rows.filter(address.is_not_null() & address.is_duplicated())
    if again.select(pl.struct("address", "size").n_unique() > 1.3 * address.n_unique()).item():
        address = pl.struct("address", "size")  # the addresses are of buildings, not of flats
    links: list[pl.Expr] = [
        pl.when(pl.col("key").is_not_null()).then(pl.col("key").hash()),
        pl.when(pl.col("address").is_not_null()).then(address.hash(1)),
    ]
    if not stays and rows["size"].null_count() < rows.height:
        spot = pl.when(pl.col("lat").is_not_null()).then(pl.struct("lat", "lon", "size").hash(2))
        if rows.select(pl.struct("lat", "lon").n_unique()).item() > 0.7 * rows.height:
            links.append(spot)
    if rows["facts"].n_unique() > 0.8 * rows["lot"].n_unique():  # equal facts are then no coincidence
        links.append(pl.col("lot"))
    names = [f"link{number}" for number in range(len(links))]
    linked = rows.select("market", *(link.alias(name) for link, name in zip(links, names, strict=True)))
    linked = linked.with_columns(home=pl.coalesce(names))
    shared = [name for name in names if linked[name].drop_nulls().is_duplicated().any()]
    for name in shared * min(len(shared), 3):
        least = pl.col("home").min().over("market", name)
        linked = linked.with_columns(home=pl.when(pl.col(name).is_not_null()).then(least).otherwise("home"))
    home = pl.when(pl.col("home").is_not_null()).then(pl.struct("market", "home").hash().cast(pl.String))
    return linked.select(home).to_series()
