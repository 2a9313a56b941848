"""A columns file as data, and the checks on what a person typed into it."""

import difflib
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias, get_args

from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.tables.rows import FactKind
from homeworth.tables.stored import PriceKind
from homeworth.tables.table import Table, listed, unique_headers
from homeworth.tables.values.spelling import tidy

SINGLE_ROLES = ("price", "date", "id", "label", "market", "latitude", "longitude", "host", "photos")
ASIDE_ROLES = ("ignored", "unused", "personal", "leak", "opinion")
ROLES = ("feature", *SINGLE_ROLES, "address", "terms", *ASIDE_ROLES)
KINDS: tuple[str, ...] = get_args(FactKind)
PRICES: tuple[str, ...] = get_args(PriceKind)


@dataclass(frozen=True)
class Entry:
    """What is said of one column. What is None is left to the evidence."""

    role: str | None = None
    kind: str | None = None
    name: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class ColumnsFile:
    """The entries by header, and what is said of the prices."""

    entries: dict[str, Entry] = field(default_factory=dict)
    currency: str | None = None
    prices: str | None = None
    source: str = "the columns file"

    def name_columns(self, table: Table) -> Table:
        """Give a table without a header the names of its entries, or else their headers in order."""
        if table.has_header or not self.entries:
            return table
        headers = table.cells.columns
        found = {header: entry for key, entry in self.entries.items() if (header := table.lookup(key))}
        if not found and len(self.entries) == len(headers):
            names = list(self.entries)
        else:
            names = [found.get(header, Entry()).name or header for header in headers]
        return replace(
            table, cells=table.cells.rename(dict(zip(headers, unique_headers(names), strict=True)))
        )

    def header(self, key: str, table: Table) -> str | None:
        """The column of an entry, which goes by its name once a table without a header has been named."""
        name = None if table.has_header else self.entries[key].name
        return table.lookup(key) or (table.lookup(name) if name else None)


Columns: TypeAlias = PathLike | Mapping[str, Any] | ColumnsFile


def load_columns(given: Columns | None) -> ColumnsFile:
    """From a TOML file, or from a dict of the same shape."""
    if given is None or isinstance(given, ColumnsFile):
        return given or ColumnsFile()
    if not isinstance(given, str | os.PathLike):
        return _checked(given, "`columns`")
    path = Path(given)
    try:
        return _checked(tomllib.loads(path.read_text("utf-8-sig")), path.name)
    except FileNotFoundError:
        raise HomeworthError(f"There is no file {path}. `inspect --save-columns` writes one.") from None
    except OSError as error:
        raise HomeworthError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise HomeworthError(f"{path.name} is not UTF-8 text. Save it with that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise HomeworthError(
            f"{path.name} is not valid TOML: {error}. Each value goes in straight quotes, "
            'as in role = "feature". `inspect --save-columns` writes a file to start from.'
        ) from error


def _checked(data: Any, source: str) -> ColumnsFile:
    columns = data.get("columns", {}) if isinstance(data, Mapping) else None
    if not isinstance(columns, Mapping):
        raise HomeworthError(f"{source} must have a section [columns.HEADER] for each column.")
    top = _settings({**data, "columns": ""}, ("currency", "prices", "columns"), source)
    entries = {}
    for key, given in columns.items():
        place = f"The column {str(key)!r} in {source}"
        said = _settings({"role": given} if isinstance(given, str) else given, _ENTRY_KEYS, place)
        role, kind = _choice(said, "role", ROLES, place), _choice(said, "kind", KINDS, place)
        entries[str(key)] = Entry(role, kind, said.get("name") or None, said.get("unit"))
    return ColumnsFile(entries, top.get("currency") or None, _choice(top, "prices", PRICES, source), source)


_ENTRY_KEYS = tuple(one.name for one in fields(Entry))


def _settings(given: Any, keys: Sequence[str], place: str) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise HomeworthError(f"{place} must be a section with {listed(keys, 'or')}.")
    for key, value in given.items():
        if key not in keys:
            raise HomeworthError(f"{place} has the unknown setting {key!r}. {_suggest(str(key), keys)}")
        if not isinstance(value, str):
            raise HomeworthError(f"{place} must give its {key} as text in quotes.")
    return {key: tidy(value) for key, value in given.items()}


def _choice(said: dict[str, str], key: str, choices: Sequence[str], place: str) -> str | None:
    value = said.get(key, "").lower()
    value = "ignored" if value == "ignore" else value  # as the option is spelled
    if value and value not in choices:
        raise HomeworthError(f"{place} has the unknown {key} {value!r}. {_suggest(value, choices)}")
    return value or None


def _suggest(word: str, choices: Sequence[str]) -> str:
    near = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Write {listed(choices, 'or', 20)}."
