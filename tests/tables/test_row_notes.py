"""A row's notices as a column of data."""

import numpy as np
import polars as pl
import pytest

from homeworth.notices import Notice
from homeworth.report import sentences
from homeworth.tables import Table
from homeworth.tables.row_notes import RowNotes, noted, notices_by_row, shortened
from homeworth.tables.rows import NOTES


@pytest.mark.parametrize("height", [0, 1, 7, 500])
def test_each_row_keeps_its_own_notices_in_order_through_filter_and_concat(height):
    random = np.random.default_rng(height)
    cells = pl.DataFrame({name: [f"{name}{row}" for row in range(height)] for name in "abc"})
    notes, wanted = RowNotes(Table(cells)), [[] for _ in range(height)]
    for name in "cab":
        notes.add("cells.unreadable", name, marked := random.random(height) < 0.4)
        for row in np.flatnonzero(marked):
            wanted[row].append(Notice("cells.unreadable", column=name, cell=f"{name}{row}"))
    about = notes.column().to_frame().with_row_index()
    about = about.with_columns(noted(pl.col("index") % 3 == 0, "cells.unmatched", "b.csv"))
    for row in range(0, height, 3):
        wanted[row].append(Notice("cells.unmatched", value="b.csv"))
    assert about.schema["note"] == NOTES
    about = pl.concat([about.filter(pl.col("index") % 2 == 1), about])
    assert notices_by_row(about) == {row: own for row, own in enumerate(wanted[1::2] + wanted) if own}


def test_a_cell_is_quoted_briefly_whatever_its_type():
    notes = RowNotes(Table(pl.DataFrame({"area": [" " + "x" * 99], "rooms": [2.0]})))
    for name in ("area", "rooms"):
        notes.add("cells.unreadable", name, np.array([True]))
    assert [str(note) for note in notices_by_row(notes.column().to_frame())[0]] == [
        f"area '{'x' * 30}' could not be read.",
        "rooms '2' could not be read.",
    ]


def test_many_notices_are_cut_short():
    notices = [Notice("cells.unreadable", column=name, cell="x") for name in "abcde"]
    assert shortened(notices[:3]) == notices[:3]
    assert shortened(notices) == [*notices[:3], Notice("cells.more", cells=2)]


def test_a_wrong_cell_ranks_before_a_wider_range_and_that_before_information():
    codes = ["cells.unreadable", "cells.outside", "photos.not_used", "cells.read_as"]
    assert [sentences.entry(code)["rank"] for code in codes] == [3, 4, 4, 5]
