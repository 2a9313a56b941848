"""Suggestions for an address that is being typed."""

import re
from collections.abc import Sequence

import polars as pl

from homeworth.tables.values.spelling import fold

MOST = 12
_NUMBER_FIRST = re.compile(r"\d[\d/-]*[A-Za-z]?,? +")


class Streets:
    """The streets that a model knows, the commonest first."""

    def __init__(self, names: Sequence[str]) -> None:
        self._plain = list(names)
        self._names = [
            (f" {fold(name)}", re.sub(r"(?<![\w'])\w", lambda it: it[0].upper(), name)) for name in names
        ]

    def count_known(self, streets: pl.Series) -> int:
        """How many of some rows' streets are among them. A model that keeps no names cannot tell."""
        return int(streets.is_in(self._plain).sum()) if self._plain else streets.count()

    def completing(self, typed: str) -> list[str]:
        """Each keeps the house number as typed, since a browser offers only what contains the typed text."""
        number = found[0] if (found := _NUMBER_FIRST.match(f"{typed} ")) else ""
        start = " " + fold(typed[len(number) :])
        fitting = [(key, name) for key, name in self._names if start in key]
        fitting.sort(key=lambda street: not street[0].startswith(start))
        return [number + name for _, name in fitting[:MOST]]
