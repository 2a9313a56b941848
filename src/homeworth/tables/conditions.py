"""Choosing rows by conditions such as `type=flat`, `type!=land`, `beds>=3`, `date<2020-01-01`."""

import calendar
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from homeworth.arrays import Mask
from homeworth.errors import HomeworthError
from homeworth.options.kinds import Where
from homeworth.tables.columns import number_column
from homeworth.tables.habits import Habits
from homeworth.tables.labels import name_and_unit
from homeworth.tables.table import Table
from homeworth.tables.values import units
from homeworth.tables.values.amounts import read_amount
from homeworth.tables.values.calendars import day_number, iso
from homeworth.tables.values.cells import cell_text, map_cells, read_flag
from homeworth.tables.values.dates import parse_date, read_day
from homeworth.tables.values.facts import read_dates
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import level_key

_OPERATOR = r"<=|>=|!=|==|<>|[<>=≤≥≠]"
_LEADING_OPERATOR = re.compile(r"[<>!]=|[<>][\d\s.,/-]+$")
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}


class _Condition(NamedTuple):
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


def condition_texts(where: Where | None) -> tuple[str, ...]:
    """The conditions as they are written on the command line."""
    if not isinstance(where, Mapping):
        return (where,) if isinstance(where, str) else tuple(map(str, where or ()))
    texts = []
    for column, given in where.items():
        for value in given if isinstance(given, list | tuple | set) else [given]:
            text = cell_text(value) or ""
            stated = re.search(rf"(?:{_OPERATOR})\s*$", str(column)) or _LEADING_OPERATOR.match(text)
            texts.append(f"{column}{'' if stated else '='}{text}")
    return tuple(texts)


def _parse(text: str, tables: list[Table]) -> _Condition:
    """Split at the first operator that follows a column, as a header or a value may hold one too."""
    splits = [
        _Condition(text[: at.start()].strip(), _SPELLINGS.get(at[0], at[0]), text[at.end() :].strip())
        for at in re.finditer(_OPERATOR, text)
    ]
    if not splits:
        raise HomeworthError("columns.no_operator", text=text)
    for split in splits:
        if header := next(filter(None, (table.lookup(split.column) for table in tables)), None):
            return split._replace(column=header)
    return splits[0]._replace(column=tables[0].find(splits[0].column))


def wanted_rows(tables: list[Table], where: Where | None, dayfirst: bool | None = None) -> Mask:
    """The rows that meet every condition. Several values after `=` for one column are alternatives."""
    conditions = [_parse(text, tables) for text in condition_texts(where)]
    tests: dict[object, list[_Condition]] = {}
    for one in conditions:
        tests.setdefault(one.column if one.operator == "=" else one, []).append(one)
    wanted = np.ones(sum(map(len, tables)), bool)
    for alternatives in tests.values():
        each = [np.concatenate([_meets(table, one, dayfirst) for table in tables]) for one in alternatives]
        met = np.any(each, axis=0)
        if not met.any():
            raise _unmet(tables, alternatives[0])
        if not (wanted := wanted & met).any():
            raise HomeworthError("columns.unmet_together", conditions=list(map(str, conditions)))
    return wanted


def _unmet(tables: list[Table], condition: _Condition) -> HomeworthError:
    """The error for a condition that no row meets. It says what the column holds."""
    table = next(table for table in tables if table.lookup(condition.column))
    column = table.cells[table.find(condition.column)]
    profile = Profile(column.name, column)
    if condition.operator not in ("=", "!=") and profile.given and not _holds_dates(profile):
        low, high = np.nanquantile(number_column(table, column.name).to_numpy(), [0, 1])
        return HomeworthError("columns.unmet_range", column=column.name, low=low, high=high)
    return HomeworthError("columns.unmet_values", column=column.name, values=sorted(profile.counts["cell"]))


def _key(cell: str) -> str:
    flag = read_flag(cell) if len(cell) > 1 or cell.isdecimal() else None
    return level_key(cell) if flag is None else str(int(flag))


def _holds_dates(profile: Profile) -> bool:
    return profile.dated and profile.share(r"^\d{4}(\.\d+)?$") < 0.9  # bare years compare as numbers


def _meets(table: Table, condition: _Condition, dayfirst: bool | None) -> Mask:
    """A blank cell is neither more nor less than anything."""
    header, (_, operator, value) = table.lookup(condition.column), condition
    if header is None:
        return np.full(len(table), operator == ("!=" if value else "="))
    habits = Habits(table, dayfirst)
    profile = habits.profile(header)
    if operator in ("=", "!="):
        keys = map_cells(table.cells[header], _key).fill_null("")
        equal = (keys == (value and _key(value))).to_numpy()
        if not equal.any() and _holds_dates(profile) and read_day(value, len(value) == 4):
            days, first, last = _days(habits, header, value)
            equal = (first <= days) & (days <= last)
        return equal == (operator == "=")
    if not profile.given:
        return np.zeros(len(table), bool)
    if _holds_dates(profile):
        values, first, last = _days(habits, header, value)
    elif profile.numeric >= 0.3:
        values = number_column(table, header).to_numpy()
        first = last = _number(condition, profile, values)
    else:
        raise HomeworthError(
            "columns.unordered", condition=str(condition), column=header, cell=profile.cells[0][:40]
        )
    return {"<": values < first, "<=": values <= last, ">": values > last, ">=": values >= first}[operator]


def _days(habits: Habits, header: str, value: str) -> tuple[np.ndarray, float, float]:
    """The column as days, and the first and last day that the value names: `2020` is that whole year."""
    order = habits.day_order(header)
    days = read_dates(habits.table.cells[header], order)[0].to_numpy()
    day = parse_date(value, order if habits.dayfirst is None else habits.dayfirst)
    year, month, _ = map(int, iso(day).split("-"))
    if re.fullmatch(r"\d{4}", value):
        first, last = 1, 12
    elif "q" in value.lower():
        first, last = month - 1, month + 1
    elif re.fullmatch(r"\d{4}\W+\w+|\w+\W+\d{4}", value):
        first, last = month, month
    else:
        return days, day, day
    end = day_number(year, last, calendar.monthrange(year, last)[1])
    return days, day_number(year, first, 1) or 0, end or 0


def _number(condition: _Condition, profile: Profile, values: np.ndarray) -> float:
    """The value in the column's unit. Of the two readings of `250.000`, the one of the column's size."""
    amount = read_amount(condition.value, profile.money)
    if amount is None or (amount.words and not amount.unit):
        raise HomeworthError("columns.needs_number", condition=str(condition), value=condition.value)
    unit = profile.unit[0]
    unit = unit or name_and_unit(profile.header)[1]
    factor = units.factor(amount.unit, unit) if amount.unit else 1.0
    if factor is None:
        code = "columns.other_unit" if unit else "columns.no_unit"
        raise HomeworthError(code, condition=str(condition), column=profile.header, unit=unit)
    typical = np.log1p(np.nanmedian(np.abs(values)))
    readings = (amount.dot * factor, amount.comma * factor)
    return min(readings, key=lambda reading: abs(np.log1p(abs(reading)) - typical))
