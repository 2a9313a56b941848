"""Plans what each training column is for, and learns what is needed to read later tables alike."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from homeworth.tables import about
from homeworth.tables.places.layout import Places, learn_places
from homeworth.tables.places.parts import DESCRIBED
from homeworth.tables.roles.assignment import Roles, is_counter, is_identifier
from homeworth.tables.roles.date import date_part
from homeworth.tables.survey import Survey, role_profiles
from homeworth.tables.values import units
from homeworth.tables.values.facts import Fact
from homeworth.tables.values.headers import says
from homeworth.tables.values.kinds import facts_of, money_unit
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
        profiles = [survey.habits.profile(header) for survey, header in holders]
        profile = profiles[0]
        if len(holders) > 1 or profile.header != name:
            profile = Profile(name, pl.concat(one.text for one in profiles))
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
            if part == "building":
                facts.append(Fact(name, name, "category"))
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


def price_fact(surveys: list[Survey], roles: Roles) -> Fact:
    """How prices are read. Rents go to the period that most of them are for."""
    profiles = role_profiles(surveys, "price")
    for profile in profiles:
        profile.as_price()
    return Fact("price", roles.get("price", ""), "number", unit=money_unit(profiles), money=True)


def read_places(surveys: list[Survey], about_rows: list[pl.DataFrame]) -> tuple[Places, pl.DataFrame]:
    """What the tables' addresses and parcel numbers teach, and all their `about` rows with their places."""
    parts, added = dict[str, str](), list[str]()
    for survey in surveys:
        names = survey.names
        parts = {part: names[header] for part, header in survey.addresses.parts.items()} | parts
        added += [names[header] for header in survey.addresses.added if names[header] not in added]
    ids = role_profiles(surveys, "id")
    parcels = ids and not any(map(is_counter, ids)) and not any(survey.stays for survey in surveys)
    addresses = [survey.addresses for survey in surveys]
    places = learn_places(addresses, parts, added, pl.concat(about_rows), bool(parcels))
    frames = []
    for survey, own in zip(surveys, about_rows, strict=True):
        if (line := survey.addresses.header) and survey.roles.get("label") == line:
            own = own.with_columns(label=survey.addresses.written())
        frames.append(own.with_columns(**places.levels(survey.addresses, own["id"])))
    return places, pl.concat([frame.drop("unsure", strict=False) for frame in frames], rechunk=True)


def find_grid(surveys: list[Survey], names: list[str]) -> tuple[float, ...]:
    """The centre of projected coordinates, and their unit in metres: feet beside areas in square feet."""
    pairs = [about.read_projected(survey.table, survey.roles) for survey in surveys if "x" in survey.roles]
    if not pairs:
        return ()
    x, y = (float(np.nanmedian(np.concatenate(axis))) for axis in zip(*pairs, strict=True))
    return x, y, 0.3048 if any(units.header_unit(name) == "sq ft" for name in names) else 1.0
