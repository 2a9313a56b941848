"""Suggestions for an address that is being typed."""

import re
from collections.abc import Sequence

from homeworth.tables.values.spelling import fold

MOST = 12
_NUMBER_FIRST = re.compile(r"\d[\d/-]*[A-Za-z]?,? +")


class Streets:
    """The streets that a model knows, the commonest first."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [
            (f" {fold(name)}", re.sub(r"(?<![\w'])\w", lambda it: it[0].upper(), name)) for name in names
        ]

    def completing(self, typed: str) -> list[str]:
        """Each keeps the house number as typed, since a browser offers only what contains the typed text."""
        number = found[0] if (found := _NUMBER_FIRST.match(f"{typed} ")) else ""
        start = " " + fold(typed[len(number) :])
        fitting = [(key, name) for key, name in self._names if start in key]
        fitting.sort(key=lambda street: not street[0].startswith(start))
        return [number + name for _, name in fitting[:MOST]]
