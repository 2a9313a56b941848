"""The options that several calls take. Each has one meaning, and takes the same values in all of them."""

import datetime
from collections.abc import Sequence
from typing import Any, TypeAlias

Column: TypeAlias = str | int  # a header in any spelling, or a position from 1
ColumnList: TypeAlias = Column | Sequence[Column]
Day: TypeAlias = str | datetime.date
Frame: TypeAlias = Any  # of pandas where pandas was given, and otherwise of polars

_COLUMN = "str or int"
_COLUMNS = "column or list of columns"
_FACTS = "str or list of str"
_NAMES = "str, int or list of them"

# name: its type and its description, for the docstring of every call that has it and says nothing of its own
OPTIONS: dict[str, tuple[str, str]] = {
    "table": ("table", "A path, a pandas or polars frame, or a list of dicts."),
    "tables": ("table or list of tables", "A table is a path, a pandas or polars frame, or a list of dicts."),
    "price": (_COLUMN, "The price column, where it is not found by itself: a header, or a position from 1."),
    "date": (_COLUMN, "The column of sale dates."),
    "id": (_COLUMN, "The id column, which also names the photos."),
    "label": (_COLUMN, "The column that names comparables. The model file then holds it."),
    "ignore": (_COLUMNS, "Columns to leave out."),
    "use": (_COLUMNS, "Columns to learn from, although they were set aside."),
    "keep": ("str or list of str", 'Kinds of rows to keep, although they were set aside, or `"all"`.'),
    "where": (
        "str, list of str or dict",
        'Take only these rows, as in `"beds>=3"` or `{"type": ["flat", "house"], "beds": ">=3"}`.',
    ),
    "sheet": ("str", "The sheet of a workbook."),
    "encoding": ("str", 'The encoding of a text file, such as `"cp1252"`.'),
    "join": (
        "table or list of tables",
        'Other tables to match to this one by a shared key. `"FILE:KEY"` names the key.',
    ),
    "columns": (
        "path or dict",
        "A columns file, which sets each column's role, name and unit, or its content.",
    ),
    "dayfirst": ("bool", "Whether 01/02/2024 is in February, where the file cannot tell."),
    "photos": ("path or list", "The folder of photos, or a list of files for each row."),
    "as_of": ("str or date", "The date to price for, in place of each row's own."),
    "market": ("str", "Which of the model's markets the rows are in."),
    "level": ("float", "The share of prices that a range should hold."),
    "by": (_COLUMN, "A column, for each of whose values the figures are also given."),
    "row": ("int", "The data row, counted from 1. The first, by default."),
    "find": ("str or int", "The home's id or address, in the table or else among the model's own sales."),
    "set": ("dict", 'Facts to change or to give, as in `{"bathrooms": 3}`.'),
    "comparables": ("int", "How many comparables to give."),
    "include": (_NAMES, "The ids or labels of sales to take as comparables."),
    "exclude": (_NAMES, "The ids or labels of sales not to take."),
    "within": ("float", "Only comparables within so many km."),
    "since": ("str or date", "Only comparables from this date on."),
    "same": (_FACTS, "Only comparables that have these facts as the home has them."),
    "encoder": ("str or PhotoSettings", "The photos' encoder, by its name or with its settings."),
    "rising": (_FACTS, "Facts of which more may never lower the price."),
    "falling": (_FACTS, "Facts of which more may never raise the price."),
    "fast": ("bool", "A first look: much quicker, and a little less accurate."),
    "seed": ("int", "The seed of every random choice."),
    "path": ("path", "The file to write."),
    "force": ("bool", "Replace a file that is no earlier output."),
}

# What other libraries, or the command line, call an option: the names that it may have here.
ELSEWHERE: dict[str, tuple[str, ...]] = {
    "random_state": ("seed",),
    "target": ("price",),
    "y": ("price",),
    "data": ("table", "tables"),
    "X": ("table", "tables"),
    "alpha": ("level",),
    "confidence": ("level",),
    "date": ("as_of",),
    "drop": ("ignore",),
    "exclude": ("ignore",),
    "subset": ("where",),
    "groups": ("cluster", "by"),
    "vcov": ("cluster",),
    "cov_type": ("cluster",),
    "sheet_name": ("sheet",),
    "monthfirst": ("dayfirst",),
}
