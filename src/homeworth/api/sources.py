"""The loose ways in which a Python caller may name tables and options."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from homeworth.tables import Joins, ReadOptions
from homeworth.tables.joining.request import join_requests


def paths_of(sources: Sequence[Any], join: Joins | None = None) -> list[Path]:
    """The files among the sources and the joined tables, which no output may overwrite."""
    given = [*sources, *(one.source for one in join_requests(join))]
    return [Path(source).resolve() for source in given if isinstance(source, str | os.PathLike)]


def read_options(**given: Any) -> ReadOptions:
    """A single value may stand for a list, and a number for a column's position."""
    options = {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if name in ("ignore", "use", "keep"):
            options[name] = tuple(map(str, [value] if isinstance(value, str | int) else value))
        elif name in ("price", "date", "id", "label", "market"):
            options[name] = str(value)
    return ReadOptions(**options)
