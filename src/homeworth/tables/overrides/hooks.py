"""The roles, kinds and units of a columns file that have no option of their own."""

from dataclasses import replace

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.tables.options import ReadOptions
from homeworth.tables.overrides.entries import Entry
from homeworth.tables.table import Table
from homeworth.tables.values import units
from homeworth.tables.values.facts import Fact
from homeworth.tables.values.profiles import Profile


def typical_size(tables: list[Table], header: str) -> float:
    """The typical size of a column's numbers, or 0 if it has none."""
    column = next(table.cells[found] for table in tables if (found := table.lookup(header)))
    profile = Profile(header, column)
    return float(np.median([abs(min(one[:2], key=abs)) for one in profile.amounts if one] or 0))


def having_role(role: str, table: Table, options: ReadOptions) -> list[str]:
    """This table's columns to which the file gives a role."""
    keys = [key for key, entry in options.said.entries.items() if entry.role == role]
    return [header for key in keys if (header := table.lookup(key))]


def forced_roles(table: Table, options: ReadOptions) -> dict[str, str]:
    """For the roles that have no option of their own, this table's column."""
    roles = {
        role: header
        for role in ("latitude", "longitude", "host", "photos")
        for header in having_role(role, table, options)
    }
    north, east = roles.pop("latitude", None), roles.pop("longitude", None)
    if north and east:
        projected = typical_size([table], north) > 1000
        return roles | ({"y": north, "x": east} if projected else {"latitude": north, "longitude": east})
    if lone := north or east:
        if Profile(lone, table.cells[lone]).bare:
            raise HomeworthError("columns.one_coordinate", file=options.said.source, column=lone)
        roles["point"] = lone
    return roles


def forced_facts(facts: list[Fact], options: ReadOptions) -> list[Fact]:
    """The facts with the user's kinds and units. A column of another kind loses its added facts."""
    results = []
    for fact in facts:
        entry = options.said.entries.get(fact.column, Entry())
        if entry.kind and fact.name != fact.column:
            continue
        if entry.kind:
            fact = Fact(fact.name, fact.column, entry.kind, money=fact.money)  # type: ignore[arg-type]
        if entry.unit is not None and fact.kind == "number" and fact.name == fact.column:
            fact = replace(fact, unit=units.unit_named(entry.unit))
        results.append(fact)
    return results
