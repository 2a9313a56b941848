"""Notices about single rows, such as an unreadable cell, held in the `note` column of `Rows.about`."""

from collections import defaultdict

import numpy as np
import polars as pl

from homeworth.arrays import Mask
from homeworth.notices import Notice
from homeworth.tables.rows import NOTES
from homeworth.tables.table import Table
from homeworth.tables.values.cells import UNREADABLE, States, as_text, nulls

MOST_SHOWN = 3


class RowNotes:
    """Gathers the notices of one table's rows. It starts with those that got nothing from a joined file."""

    def __init__(self, table: Table) -> None:
        self.table, self._found = table, list[pl.DataFrame]()
        for file in sorted(set(table.joined.values())):
            if added := [header for header in table.cells.columns if table.joined.get(header) == file]:
                blank = table.cells.select(pl.all_horizontal(pl.col(added).is_null())).to_series()
                self.add("cells.unmatched", None, blank.to_numpy(), file)

    def add(self, code: str, header: str | None, rows: Mask, value: str | None = None) -> None:
        """Give these rows a notice, which quotes their cell of the column."""
        if rows.any():
            index = pl.Series(np.flatnonzero(rows))
            cells = as_text(self.table.cells[header].gather(index)) if header else None
            self._found.append(pl.select(row=index, note=_note(code, header, cells, value)))

    def unreadable(self, header: str, states: States) -> None:
        """Note the cells that a parser gave up on."""
        self.add("cells.unreadable", header, states == UNREADABLE)

    def column(self) -> pl.Series:
        """Each row's notices in the order in which they were added, or null."""
        if not self._found:
            return nulls(len(self.table), NOTES).alias("note")
        rows, notes = pl.concat(self._found).group_by("row").agg("note")
        return notes.gather(nulls(len(self.table), pl.UInt32).scatter(rows, np.arange(len(rows))))


def _note(code: str, header: str | None, cells: pl.Series | None, value: str | None) -> pl.Expr:
    def text(given: str | pl.Series | None) -> pl.Expr:
        return pl.lit(given, pl.String)

    cell = text(cells).str.strip_chars().str.head(30)
    return pl.struct(code=text(code), column=text(header), cell=cell, value=text(value))


def noted(where: pl.Expr, code: str, value: str | None = None) -> pl.Expr:
    """The `note` column, with one more notice for the rows where a condition holds."""
    longer = pl.concat_list(pl.col("note").fill_null([]), _note(code, None, None, value))
    return pl.when(where).then(longer).otherwise("note").alias("note")


def notices_by_row(about: pl.DataFrame) -> dict[int, list[Notice]]:
    """By position, the notices of the rows that have any. The other rows cost next to nothing."""
    found, notes = defaultdict(list), about["note"]
    for row, entries in zip(notes.is_not_null().arg_true(), notes.drop_nulls().to_list(), strict=True):
        for entry in entries:
            code = entry.pop("code")
            found[row].append(Notice(code, **{name: one for name, one in entry.items() if one is not None}))
    return dict(found)


def shortened(notices: list[Notice]) -> list[Notice]:
    """The first few notices about a row's cells, and a count of the rest."""
    rest = len(notices) - MOST_SHOWN
    return [*notices[:MOST_SHOWN], Notice("cells.more", cells=rest)] if rest > 0 else notices
