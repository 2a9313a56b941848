"""The roles of one training table's columns, and the alignment of several tables."""

from dataclasses import dataclass, field
from functools import cached_property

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
from homeworth.tables.row_notes import RowNotes
from homeworth.tables.table import Table, unique_headers
from homeworth.tables.values.headers import says
from homeworth.tables.values.profiles import Profile


@dataclass
class Survey:
    """What was found out about one table's columns, under its own headers."""

    table: Table
    habits: Habits
    roles: Roles
    ignored: set[str]
    used: set[str]
    personal: dict[str, str] = field(default_factory=dict)  # header: what is personal about it
    stays: bool = False  # whether the rows are stays, priced by the night
    headers: dict[str, str] = field(default_factory=dict)  # for each shared name, this table's header
    why: dict[str, str] = field(default_factory=dict)  # for some roles, the evidence
    unit_columns: dict[str, str] = field(default_factory=dict)  # for a column of numbers, that of their unit
    addresses: Addresses = field(default_factory=Addresses)

    @cached_property
    def names(self) -> dict[str, str]:
        """For each of this table's headers, the name that the tables share."""
        return {header: name for name, header in self.headers.items()}

    @cached_property
    def notes(self) -> RowNotes:
        """The notices about its rows, which grow as its columns are read."""
        return RowNotes(self.table)

    def profile(self, role: str) -> Profile:
        """The profile of the column that has a role."""
        return self.habits.profile(self.roles[role])


def survey_tables(tables: list[Table], options: ReadOptions) -> tuple[list[Survey], list[str], Roles]:
    """Each table's survey, the shared names of all columns, and the roles in those names."""
    for column in (*_chosen(options).values(), options.date, *options.ignore, *options.use):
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
        roles = {role: survey.names[header] for role, header in survey.roles.items()} | roles
    return surveys, names, roles


def role_profiles(surveys: list[Survey], role: str) -> list[Profile]:
    """The column with this role in each table that has one."""
    return [survey.profile(role) for survey in surveys if role in survey.roles]


def _chosen(options: ReadOptions) -> Roles:
    """The roles that the user has given by an option, but for the date, which may have several columns."""
    market = None if options.market == "file" else options.market
    chosen = {"price": options.price, "id": options.id, "label": options.label, "market": market}
    return {role: column for role, column in chosen.items() if column is not None}


def _survey(table: Table, options: ReadOptions) -> Survey:
    if not len(table) or not table.cells.width:
        raise HomeworthError("formats.no_rows", file=table.name)
    habits = Habits(table, options.dayfirst)
    if unit_columns := find_unit_columns(habits.profiles):
        habits = Habits(table := with_units(table, unit_columns), options.dayfirst)
    ignored, used = ({*filter(None, map(table.lookup, given))} for given in (options.ignore, options.use))
    chosen, forced = _chosen(options), forced_roles(table, options)
    roles = {role: header for role, column in chosen.items() if (header := table.lookup(column))} | forced
    date = None if options.date is None else table.lookup(options.date)
    if "market" in chosen:
        roles["market"] = table.find(chosen["market"])
    for header in ignored & {*used, *roles.values(), date} - {roles.get("label")}:
        raise HomeworthError("columns.ignored_and_used", column=header)

    def free(also: str | None = None) -> list[Profile]:
        taken = {header for role, header in roles.items() if role != "label"} | ignored | used
        return [one for one in habits.profiles if one.header not in taken or one.header == also]

    survey = Survey(table, habits, roles, ignored, used, unit_columns=unit_columns)
    why = survey.why = dict.fromkeys(roles, "named by you")
    if "price" not in roles and (price := find_price(free(date), table.name, options.price_required)):
        roles["price"], why["price"] = price
    survey.stays = any(one.says("stay") for one in habits.profiles) and not says(
        roles.get("price", ""), "sale"
    )
    if roles.get("price") in used:
        raise HomeworthError("columns.price_as_fact", column=roles["price"])
    title = survey.profile("price").title if "price" in roles else ""
    dates, why["date"] = find_date(free(date), survey.stays, title, date)
    roles |= dates
    if not forced.keys() - {"host", "photos"}:
        roles |= finders.find_place(free())
    for role, find in (("photos", finders.find_photos), ("host", finders.find_host)):
        if role not in roles and (found := find(free())):
            roles[role] = found
    _find_addresses_and_people(survey, options)
    parcel = survey.addresses.parts.get("parcel")
    unfit = {*survey.addresses.parts.values()} - {parcel} | survey.personal.keys()
    if "id" not in roles and (key := finders.find_id([one for one in free() if one.header not in unfit])):
        roles["id"] = key
    if parcel and options.id is None and ("id" not in roles or finders.is_counter(survey.profile("id"))):
        roles["id"] = parcel
    if "id" in roles:
        why.setdefault("id", finders.id_evidence(survey.profile("id")))
    return survey


def _find_addresses_and_people(survey: Survey, options: ReadOptions) -> None:
    """The property's address, which may add columns to the table, and then the personal columns."""
    habits, roles = survey.habits, survey.roles
    plain = {header for role, header in roles.items() if role not in ("id", "label", "host")}
    stated = having_role("address", survey.table, options)
    survey.addresses = find_addresses(habits, {*plain, *survey.ignored, roles.get("host")}, stated)
    survey.table = habits.table = survey.addresses.table
    parts = survey.addresses.parts
    others = [one for one in habits.profiles if one.header not in {*plain, *parts.values()}]
    survey.personal = {one.header: what for one in others if (what := personal(one))}
    survey.personal |= dict.fromkeys(
        set(mailing_columns(habits.profiles, parts.get("line"))) - plain, ADDRESS
    )
    survey.personal |= dict.fromkeys(having_role("personal", survey.table, options), "what you call personal")
