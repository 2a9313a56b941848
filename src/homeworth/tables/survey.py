"""The roles of one training table's columns, and the alignment of several tables."""

from dataclasses import dataclass, field

from homeworth.errors import HomeworthError
from homeworth.tables.habits import Habits
from homeworth.tables.options import ReadOptions
from homeworth.tables.overrides.hooks import forced_roles, having_role
from homeworth.tables.places.addresses import Addresses, find_addresses
from homeworth.tables.places.parts import mailing_columns
from homeworth.tables.roles import assignment as finders
from homeworth.tables.roles.assignment import Roles
from homeworth.tables.roles.date import find_date
from homeworth.tables.roles.matching import match_headers
from homeworth.tables.roles.personal import ADDRESS, personal
from homeworth.tables.roles.price import check_alike, find_price
from homeworth.tables.roles.unit_columns import find_unit_columns, with_units
from homeworth.tables.table import Table, unique_headers
from homeworth.tables.values.headers import says
from homeworth.tables.values.profiles import Profile


@dataclass
class Survey:
    """One table, in its own headers."""

    table: Table
    habits: Habits
    roles: Roles
    ignored: set[str]
    used: set[str]
    personal: dict[str, str]  # header: what is personal about it
    stays: bool
    headers: dict[str, str] = field(default_factory=dict)  # for each shared name, this table's header
    why: dict[str, str] = field(default_factory=dict)  # for some roles, the evidence
    unit_columns: dict[str, str] = field(default_factory=dict)  # for a column of numbers, that of their unit
    addresses: Addresses = field(default_factory=Addresses)


def survey_tables(tables: list[Table], options: ReadOptions) -> tuple[list[Survey], list[str], Roles]:
    """Each table's survey, the shared names of all columns, and the roles in those names."""
    named = [
        options.price,
        options.date,
        options.id,
        options.label,
        *options.ignore,
        *options.use,
    ]
    for column in (*named, None if options.market == "file" else options.market):
        if column is not None and all(table.lookup(column) is None for table in tables):
            tables[0].find(column)
    surveys = [_survey(table, options) for table in tables]
    if priced := [one for one in surveys if "price" in one.roles]:
        check_alike([(one.table, one.roles["price"], "date" in one.roles) for one in priced])
    names: list[str] = []
    roles: Roles = {}
    for survey in surveys:
        shared = {roles[role]: header for role, header in survey.roles.items() if role in roles}
        free = [header for header in survey.table.cells.columns if header not in shared.values()]
        shared |= match_headers([name for name in names if name not in shared], free)
        fresh = [header for header in free if header not in shared.values()]
        added = unique_headers([*names, *fresh])[len(names) :] if set(fresh) & set(names) else fresh
        survey.headers = shared | dict(zip(added, fresh, strict=True))
        names += added
        own = {header: name for name, header in survey.headers.items()}
        roles = {role: own[header] for role, header in survey.roles.items()} | roles
    return surveys, names, roles


def id_profiles(surveys: list[Survey]) -> list[Profile]:
    """The id column of each table that has one."""
    return [survey.habits.profile(survey.roles["id"]) for survey in surveys if "id" in survey.roles]


def _survey(table: Table, options: ReadOptions) -> Survey:
    if not len(table) or not table.cells.width:
        raise HomeworthError("formats.no_rows", file=table.name)
    habits = Habits(table, options.dayfirst)
    if unit_columns := find_unit_columns(habits.profiles):
        habits = Habits(table := with_units(table, unit_columns), options.dayfirst)
    ignored, used = (
        {header for one in given if (header := table.lookup(one))} for given in (options.ignore, options.use)
    )
    market = None if options.market == "file" else options.market
    chosen = {"price": options.price, "id": options.id, "label": options.label, "market": market}
    roles = {
        role: header for role, one in chosen.items() if one is not None and (header := table.lookup(one))
    }
    forced = forced_roles(table, options)
    roles |= forced
    date = None if options.date is None else table.lookup(options.date)
    if market is not None:
        roles["market"] = table.find(market)
    for header in ignored & {*used, *roles.values(), date} - {roles.get("label")}:
        raise HomeworthError("columns.ignored_and_used", column=header)

    def free() -> list:
        taken = {header for role, header in roles.items() if role != "label"} | ignored | used
        return [
            profile for profile in habits.profiles if profile.header not in taken or profile.header == date
        ]

    why = dict.fromkeys(roles, "named by you")
    if "price" not in roles and (price := find_price(free(), table.name, options.price_required)):
        roles["price"], why["price"] = price
    stays = any(one.says("stay") for one in habits.profiles) and not says(roles.get("price", ""), "sale")
    if roles.get("price") in used:
        raise HomeworthError("columns.price_as_fact", column=roles["price"])
    title = habits.profile(roles["price"]).title if "price" in roles else ""
    dates, why["date"] = find_date(free(), stays, title, date)
    roles |= dates
    date = None
    if not forced.keys() - {"host", "photos"}:
        roles |= finders.find_place(free())
    if "photos" not in roles and (photos := finders.find_photos(free())):
        roles["photos"] = photos
    if "host" not in roles and (host := finders.find_host(free())):
        roles["host"] = host
    plain = {header for role, header in roles.items() if role not in ("id", "label", "host")}
    addresses = find_addresses(
        habits, {*plain, *ignored, roles.get("host")}, having_role("address", table, options)
    )
    table = habits.table = addresses.table
    placed = set(addresses.parts.values())
    others = [one for one in habits.profiles if one.header not in plain | placed]
    found = {one.header: what for one in others if (what := personal(one))}
    found |= dict.fromkeys(
        set(mailing_columns(habits.profiles, addresses.parts.get("line"))) - plain, ADDRESS
    )
    found |= dict.fromkeys(having_role("personal", table, options), "what you call personal")
    parcel = addresses.parts.get("parcel")
    unfit = (placed - {parcel}) | found.keys()
    if "id" not in roles and (key := finders.find_id([one for one in free() if one.header not in unfit])):
        roles["id"] = key
    if (
        parcel
        and options.id is None
        and ("id" not in roles or finders.is_counter(habits.profile(roles["id"])))
    ):
        roles["id"] = parcel
    if "id" in roles:
        why.setdefault("id", finders.id_evidence(habits.profile(roles["id"])))
    return Survey(
        table,
        habits,
        roles,
        ignored,
        used,
        found,
        stays,
        addresses=addresses,
        why=why,
        unit_columns=unit_columns,
    )
