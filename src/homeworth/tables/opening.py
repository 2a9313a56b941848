"""A table as every command gets it: opened, and with other tables joined to it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from homeworth.files import split_key
from homeworth.tables.formats.sources import Source, open_batches, open_table, source_list
from homeworth.tables.table import Table

# A table or several. Each may name its key, as `"FILE:KEY"` or `(table, "KEY")`.
Joins: TypeAlias = Source | tuple[Source, str] | Sequence[Source | tuple[Source, str]]


def read_table(
    source: Source, *, sheet: str | None = None, encoding: str | None = None, join: Joins | None = None
) -> Table:
    """Read a path, a polars or pandas frame, or a list of dicts."""
    return _joined(open_table(source, sheet=sheet, encoding=encoding), join)


def read_batches(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    rows: int = 100_000,
) -> Iterator[Table]:
    """The same table in batches of `rows`, at least one. Text files and Parquet are never held whole."""
    for table in open_batches(source, sheet=sheet, encoding=encoding, rows=rows):
        yield _joined(table, join)


def join_list(join: Joins | None) -> list[tuple[Source, str | None]]:
    """Each table to join, with its key if that is named."""

    def is_pair(item: object) -> bool:
        paired = isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], str)
        return paired and not os.path.exists(split_key(item[1])[0])  # type: ignore[index]

    items = [] if join is None else [join] if is_pair(join) else source_list(join)
    return [
        item if is_pair(item) else split_key(item) if isinstance(item, str) else (item, None)  # type: ignore[misc]
        for item in items
    ]


def _joined(table: Table, join: Joins | None) -> Table:
    for source, _ in join_list(join):
        other = open_table(source)
        shared = [name for name in other.cells.columns if name in table.cells.columns]
        key = max(shared, key=lambda name: table.cells[name].is_in(other.cells[name].implode()).sum())
        added = other.cells.drop(set(shared) - {key}).unique(key, keep="first")
        table = replace(table, cells=table.cells.join(added, key, "left", maintain_order="left"))
    return table
