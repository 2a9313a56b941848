"""Reading the training tables, each by its own habits, and noting what is needed to read others alike."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from homeworth.tables import about
from homeworth.tables.places.layout import Places, learn_places
from homeworth.tables.places.parts import DESCRIBED
from homeworth.tables.roles.assignment import Roles, is_counter, is_identifier
from homeworth.tables.roles.date import date_part
from homeworth.tables.row_notes import RowNotes
from homeworth.tables.schema import Schema
from homeworth.tables.survey import Survey, id_profiles
from homeworth.tables.values import units
from homeworth.tables.values.cells import EMPTY, NULL, READ, SPELLED, UNREADABLE, filled, nulls
from homeworth.tables.values.dates import read_labelled_day
from homeworth.tables.values.facts import DTYPES, Fact, Read, read_dates, read_numbers, read_other, read_text
from homeworth.tables.values.headers import says
from homeworth.tables.values.kinds import facts_of, money_unit, training_levels
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import level_key


@dataclass
class Column:
    """What became of a column, for the user."""

    name: str
    kind: str
    role: str
    why: str
    unreadable: int = 0


_ROLES = {
    "price": ("number", "price", "the price to learn"),
    "date": ("date", "date", "the date of the price"),
    "year": ("number", "date", "the year of the sale"),
    "month": ("number", "date", "the month of the sale"),
    "day": ("number", "date", "the day of the sale"),
    "latitude": ("number", "latitude", "the place"),
    "longitude": ("number", "longitude", "the place"),
    "point": ("text", "latitude", "the place: latitude and longitude"),
    "x": ("number", "longitude", "the place, in projected coordinates"),
    "y": ("number", "latitude", "the place, in projected coordinates"),
    "market": ("category", "market", "each market has its own price level"),
    "id": ("text", "id", "names the row and its photos"),
    "host": ("text", "host", "one host's listings are held out together"),
    "photos": ("list", "photos", "names the row's photos"),
}


def plan_columns(
    surveys: list[Survey], names: list[str], roles: Roles
) -> tuple[dict[str, Column], list[Fact]]:
    """What each column is for, and the facts to read."""
    named = Counter(unit for name in names if units.measures(unit := units.header_unit(name)) == "area")
    area_unit = max(sorted(named), key=lambda unit: named[unit], default="")
    columns, facts = {}, list[Fact]()
    for name in names:
        holders = [(survey, survey.headers[name]) for survey in surveys if name in survey.headers]
        profile = holders[0][0].habits.profile(holders[0][1])
        if len(holders) > 1 or profile.header != name:
            profile = Profile(
                name, pl.concat([survey.habits.profile(header).text for survey, header in holders])
            )
        used = any(header in survey.used for survey, header in holders)
        role = next((role for role in _ROLES if roles.get(role) == name), None)
        if role and not used:
            kind, shown, purpose = _ROLES[role]
            evidence = holders[0][0].why.get(role)
            columns[name] = Column(name, kind, shown, f"{purpose}: {evidence}" if evidence else purpose)
            continue
        part = next((one.addresses.part(header) for one, header in holders), None)
        if part in DESCRIBED and not used:
            columns[name] = Column(name, "number" if profile.bare else "text", "address", DESCRIBED[part])
            # A building's name is worth as much to a subject that has no address.
            facts += [Fact(name, name, "category")] if part == "building" else []
            continue
        own = facts_of(profile, area_unit) if profile.given else [Fact(name, name, "number")]
        aside = None if used else _not_a_fact(profile, holders, len(surveys))
        if aside and roles.get("label") == name:
            aside = ("label", "names the comparables")
        kind = own[0].kind if profile.given else "empty"
        columns[name] = Column(name, kind, *(aside or ("feature", "asked for by you" if used else "")))
        if not aside:
            own = [replace(fact, asked=used) for fact in own]
            facts += [own[0], *(fact for fact in own[1:] if fact.name not in names)]
    return columns, facts


def _not_a_fact(profile: Profile, holders: list[tuple[Survey, str]], tables: int) -> tuple[str, str] | None:
    if any(header in survey.ignored for survey, header in holders):
        return "ignored", "left out by you"
    if not profile.given:
        return "unused", "is empty"
    for survey, header in holders:
        if header in survey.personal:
            return "personal", f"holds {survey.personal[header]}"
    if profile.share(r"(?i)^(https?://|www\.)\S+$") >= 0.5:
        return "unused", "holds links"
    if all(is_counter(survey.habits.profile(header)) for survey, header in holders):
        return "unused", "numbers the rows or pages"
    if any(header in survey.unit_columns.values() for survey, header in holders):
        return "unused", "gives the unit of another column, and is read with it"
    if is_identifier(profile):
        return "unused", "is an identifier"
    if profile.says("currency"):
        return "unused", "names the currency"
    if profile.dated and profile.says("download"):
        return "unused", "is the date of the download"
    if date_part(profile.header) and profile.says("sale") and "date" in holders[0][0].roles:
        return "unused", "repeats the date of the sale"
    constant = profile.distinct <= 8 and len(set(map(level_key, profile.cells))) == 1
    if constant and profile.rows > 1 and (profile.given == profile.rows or len(holders) < tables):
        return "unused", "is the same in every row"
    return None


def read_fact(
    fact: Fact, surveys: list[Survey], notes: list[RowNotes], private: tuple[str, ...]
) -> tuple[Fact, list[Read | None]]:
    """A fact's cells in each table, and the fact with what those cells taught."""
    read: list[Read | None] = []
    habits: dict[str, object] = {}
    if fact.kind == "category":
        fact = replace(fact, levels=_levels(fact, surveys))
    for survey, note in zip(surveys, notes, strict=True):
        if (header := survey.headers.get(fact.column)) is None:
            read.append(None)
            continue
        column = survey.table.cells[header]
        if fact.kind == "number":
            mark = survey.habits.mark(header)
            habits.setdefault("mark", mark)
            values, states = read_numbers(
                column,
                fact,
                mark,
                units.header_unit(header) if header != fact.column and not fact.noun else "",
            )
        elif fact.kind == "date":
            if (order := survey.habits.day_order(header)) is not None:
                habits.setdefault("dayfirst", order)
            values, states = read_dates(column, order)
        elif fact.kind == "text":
            names = [
                filled(survey.table.cells[survey.headers[name]]) for name in private if name in survey.headers
            ]
            values, states = read_text(column, fact, names)
        else:
            values, states = read_other(column, fact)
        if not fact.part:
            note.unreadable(header, states)
        read.append((values, states))
    present = [one for one in read if one]
    seen = {state for _, states in present for state in np.unique(states[states != READ])}
    blanks = "empty" if seen & {EMPTY, NULL} else "spelled" if SPELLED in seen else "none"
    fact = replace(fact, blanks=blanks, **habits)  # type: ignore[arg-type]
    return (
        with_span(fact, pl.concat([values for values, _ in present])) if fact.kind == "number" else fact
    ), read


def _levels(fact: Fact, surveys: list[Survey]) -> tuple[str, ...]:
    counts = Counter[str]()
    for survey in surveys:
        if header := survey.headers.get(fact.column):
            for cell, count in survey.habits.profile(header).counts.iter_rows():
                if code := fact.category(cell):
                    counts[code] += count
    return training_levels(counts)


def with_span(fact: Fact, values: pl.Series) -> Fact:
    """The fact with the sizes of its training values, by which `1.234` is read in a row that stands alone."""
    sizes = np.abs(values.to_numpy())
    if not (usual := (sizes > 1e-300) & (sizes < 1e300)).any():
        return fact
    sizes = sizes if usual.all() else sizes[usual]
    whole = bool((np.floor(sizes) == sizes).all())
    if says(fact.column, "area") and not fact.unit:  # a few slips would make either unit look right
        sizes = np.quantile(sizes, [0.01, 0.99], method="nearest")
    return replace(fact, span=(float(sizes.min()), float(sizes.max())), whole=whole)


def unreadable(read: list[Read | None]) -> int:
    """How many cells could not be read."""
    return sum(int((one[1] == UNREADABLE).sum()) for one in read if one)


def joined(fact: Fact, read: list[Read | None], surveys: list[Survey]) -> pl.Series:
    """A fact's values over all tables."""
    parts = [
        one[0] if one else nulls(len(survey.table), DTYPES[fact.kind])
        for one, survey in zip(read, surveys, strict=True)
    ]
    return pl.concat(parts).alias(fact.name)


def price_fact(surveys: list[Survey], roles: Roles) -> Fact:
    """How prices are read. Rents go to the period that most of them are for."""
    profiles = [survey.habits.profile(survey.roles["price"]) for survey in surveys if "price" in survey.roles]
    for profile in profiles:
        profile.as_price()
    return Fact("price", roles.get("price", ""), "number", unit=money_unit(profiles), money=True)


def unit_columns(surveys: list[Survey]) -> dict[str, str]:
    """`Survey.unit_columns` of all tables, in the shared names."""
    pairs: dict[str, str] = {}
    for survey in surveys:
        names = {header: name for name, header in survey.headers.items()}
        pairs |= {names[number]: names[unit] for number, unit in survey.unit_columns.items()}
    return pairs


def read_about(
    schema: Schema, survey: Survey, notes: RowNotes
) -> tuple[dict[str, pl.Series | None], str, bool | None]:
    """One table's `Rows.about`, with its price's decimal mark and its order of day and month."""
    roles, habits = survey.roles, survey.habits
    given = schema.read_roles(survey.table, roles, notes)
    mark, order = ".", None
    if "price" in roles:
        mark = habits.mark(roles["price"])
        given["price"] = about.read_prices(roles["price"], schema.price, mark, notes)
    if "date" in roles:
        order = habits.day_order(
            roles["date"], [read_labelled_day(cell, True) for cell in habits.profile(roles["date"]).cells]
        )
    given["date"] = about.read_sale_dates(roles, order, notes)
    return given, mark, order


def read_places(surveys: list[Survey], rows: pl.DataFrame) -> tuple[Places, pl.DataFrame]:
    """What the tables' addresses and parcel numbers teach, and the `about` rows with their places."""
    parts, added = dict[str, str](), list[str]()
    for survey in surveys:
        names = {header: name for name, header in survey.headers.items()}
        parts = {part: names[header] for part, header in survey.addresses.parts.items()} | parts
        added += [names[header] for header in survey.addresses.added if names[header] not in added]
    ids = id_profiles(surveys)
    parcels = ids and not any(map(is_counter, ids)) and not any(survey.stays for survey in surveys)
    addresses = [survey.addresses for survey in surveys]
    places = learn_places(addresses, parts, added, rows, bool(parcels))
    frames, start = [], 0
    for survey, one in zip(surveys, addresses, strict=True):
        own = rows.slice(start, len(one.table))
        if one.header and survey.roles.get("label") == one.header:
            own = own.with_columns(label=one.written())
        frames.append(own.with_columns(**places.levels(one, own["id"])).drop("unsure", strict=False))
        start += own.height
    return places, pl.concat(frames, rechunk=True)


def find_grid(surveys: list[Survey], names: list[str]) -> tuple[float, ...]:
    """The centre of projected coordinates, and their unit in metres: feet beside areas in square feet."""
    pairs = [about.read_projected(survey.table, survey.roles) for survey in surveys if "x" in survey.roles]
    if not pairs:
        return ()
    x, y = (float(np.nanmedian(np.concatenate(axis))) for axis in zip(*pairs, strict=True))
    return x, y, 0.3048 if any(units.header_unit(name) == "sq ft" for name in names) else 1.0
