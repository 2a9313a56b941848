"""Drops or hashes the text that does not help the model, since the model file may be shared.

This is done before the fit, so no part of a model can store what is not in it.
"""

from dataclasses import replace

import polars as pl

from homeworth.notices import Notice
from homeworth.tables.hashing import hashed_level, make_salt
from homeworth.tables.places.parts import hints
from homeworth.tables.privacy.evidence import chances
from homeworth.tables.reading import Reading
from homeworth.tables.rows import Rows
from homeworth.tables.values.facts import Fact
from homeworth.tables.values.headers import says
from homeworth.tables.values.scrub import CONTACTS

SEVERAL = 3  # homes, or hosts, that must share a value
UNHELPFUL = "unhelpful"  # the role of a column that failed the test
_WHY = "did not help on the training rows, so it is not stored"
_SURE, _LIKELY = 0.002, 0.05  # chances that a column only seems to help
_FEW_HOMES = 150  # fewer cannot show that a column is useless
_SHARED = 0.2  # the least share of the rows that have another home's value, in a column that only may help
_FEW_HOSTS = 25
_TESTED = 10_000
_A_GENERATION = 15 * 365  # days


def _must_earn(fact: Fact, cells: pl.Series) -> bool:
    """Text; dates that span decades, as births do; and whole numbers as long as phone and tax numbers."""
    if fact.asked or fact.kind == "flag":
        return False
    if fact.kind == "date":
        return (cells.quantile(0.9) or 0) - (cells.quantile(0.1) or 0) > _A_GENERATION
    return fact.kind != "number" or (fact.whole and not fact.money and min(fact.span, default=0) >= 1e6)


def _names_places(fact: Fact) -> bool:
    """A district is named like a street wherever it is kept, even if the table is too small to prove it."""
    header = fact.column
    return hints(header, "district", "town") or says(header, "postcode")


def _owners(about: pl.DataFrame) -> pl.Series:
    """Equal for one host's listings, unless there are few hosts, and for one home's sales."""
    host = pl.col("host") if about["host"].n_unique() >= _FEW_HOSTS else pl.lit(None)
    return about.select(pl.coalesce(host, "home", pl.int_range(pl.len()).cast(pl.String))).to_series()


def _sample(rows: Rows, owners: pl.Series) -> Rows:
    """One row for each owner, in an order that the file's own does not change."""
    content = rows.facts.with_columns(rows.about.select(pl.struct("price", "date").alias("\0")))
    frame = pl.DataFrame({"fingerprint": content.hash_rows(), "owner": owners}).with_row_index()
    chosen = frame.sort("fingerprint").filter(pl.col("owner").is_first_distinct()).head(_TESTED)
    return rows.take(chosen["index"].to_numpy())


def _with_hashes(fact: Fact, cells: pl.Series, owners: pl.Series, named: bool, salt: str) -> Fact:
    """A category fact with its rare values as hashes, or with all of them unless it may be `named`."""
    counts = pl.DataFrame({"level": cells, "owner": owners}).drop_nulls().group_by("level").n_unique()
    shared = (pl.col("owner") >= SEVERAL) & ~pl.col("level").str.contains(CONTACTS) & named
    plain, rare = (counts.filter(test)["level"].sort().to_list() for test in (shared, ~shared))
    return replace(fact, levels=tuple(plain), hashes=tuple(sorted(hashed_level(one, salt) for one in rare)))


def protected(reading: Reading) -> Reading:
    """Without the columns that do not help, and with salted hashes for the values that few homes share."""
    reading = _earned(reading)
    schema, notes = reading.schema, list(reading.notes)
    if useless := [one.name for one in reading.columns if one.role == UNHELPFUL]:
        notes.append(Notice("columns.not_stored", columns=useless))
    if unnamed := [fact.name for fact in schema.specs if fact.hashes and not fact.levels and not fact.part]:
        notes.append(Notice("columns.hashed", columns=unnamed))
    if schema.places.has_addresses and "label" not in schema.roles:
        header = schema.places.parts["line"]
        typed = header if header.isalnum() else f'"{header}"'
        column = typed if schema.has_header else schema.headers.index(header) + 1
        notes.append(Notice("columns.addresses_hidden", column=column))
    return replace(reading, notes=notes)


def _earned(reading: Reading) -> Reading:
    schema = reading.schema
    tested = {one.name: one.kind for one in schema.specs if _must_earn(one, reading.rows.facts[one.name])}
    if not tested:
        return reading
    kept = reading.rows.take(reading.reasons.is_null().arg_true().to_numpy())
    owners = _owners(kept.about)
    sample = _sample(kept, owners)
    few = len(sample) < _FEW_HOMES
    enough = min(max(1 / max(len(sample), 1), _SURE), _LIKELY)  # a small table cannot prove as much
    chance = chances(sample.facts, tested, sample.about, enough)
    salt = make_salt(reading.rows.facts.select(*tested))
    specs, facts = [], []
    for fact in schema.specs:
        cells, helps = reading.rows.facts[fact.name], chance.get(fact.name, 0) < enough
        if fact.kind == "category" and fact.name in tested:
            # Even a hash can be guessed, so a column of single homes' values gets no benefit of the doubt.
            given = sample.facts[fact.name].drop_nulls()
            shared = given.is_duplicated().sum() > _SHARED * len(given)
            needed = _LIKELY if shared else _SURE
            if not (chance[fact.name] < needed or (shared and few)):
                continue
            fact = _with_hashes(fact, kept.facts[fact.name], owners, helps or _names_places(fact), salt)
            cells = fact.as_stored(cells, salt)
        elif not helps:
            continue
        elif fact.kind == "list":  # free text has lost its contacts already
            cells = cells.list.filter(~pl.element().str.contains(CONTACTS))
        specs.append(fact)
        facts.append(cells)
    names, left = [fact.name for fact in specs], {fact.column for fact in specs}
    columns = [
        replace(one, role=UNHELPFUL, why=_WHY) if one.role == "feature" and one.name not in left else one
        for one in reading.columns
    ]
    unknown = reading.rows.unknown.select(names) if names else pl.DataFrame()
    rows = Rows(pl.DataFrame(facts), unknown, reading.rows.about)
    return replace(reading, schema=replace(schema, specs=tuple(specs), salt=salt), rows=rows, columns=columns)
