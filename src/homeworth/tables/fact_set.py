"""The facts of one reading, as they are read and as some are set aside."""

import polars as pl

from homeworth.tables import training
from homeworth.tables.row_notes import RowNotes
from homeworth.tables.survey import Survey
from homeworth.tables.training import Column
from homeworth.tables.values.facts import Fact, Read
from homeworth.tables.values.profiles import Profile


class FactSet:
    """Each fact with its cells in every table, and what became of every column."""

    def __init__(
        self,
        surveys: list[Survey],
        columns: dict[str, Column],
        notes: list[RowNotes],
        private: tuple[str, ...],
    ) -> None:
        self.surveys, self.columns, self.notes, self.private = surveys, columns, notes, private
        self.specs: dict[str, Fact] = {}
        self.cells: dict[str, list[Read | None]] = {}
        self.forced: list[dict[str, str]] = []  # the verdicts that the user has overruled

    def read(self, fact: Fact) -> None:
        """Add a fact, or read it anew."""
        self.specs[fact.name], self.cells[fact.name] = training.read_fact(
            fact, self.surveys, self.notes, self.private
        )
        if not fact.part:
            self.columns[fact.column].unreadable = training.unreadable(self.cells[fact.name])

    def values(self, name: str) -> pl.Series:
        """A fact over all tables."""
        return training.joined(self.specs[name], self.cells[name], self.surveys)

    def frame(self, *kinds: str) -> pl.DataFrame:
        """The facts of these kinds."""
        return pl.DataFrame([self.values(name) for name, fact in self.specs.items() if fact.kind in kinds])

    def profile(self, column: str) -> Profile:
        """A column in the first table that has it."""
        return next(one.habits.profile(one.headers[column]) for one in self.surveys if column in one.headers)

    def text(self, column: str) -> pl.Series:
        """A column as it was typed, over all tables."""
        parts = [
            one.habits.profile(one.headers[column]).text
            if column in one.headers
            else pl.Series([], dtype=pl.String).clear(len(one.table))
            for one in self.surveys
        ]
        return pl.concat(parts).alias(column)

    @property
    def money(self) -> set[str]:
        """The facts that are amounts of money."""
        return {name for name, fact in self.specs.items() if fact.money}

    def is_forced(self, column: str) -> bool:
        """Whether the user asked for this column."""
        return any(survey.headers.get(column) in survey.used for survey in self.surveys)

    def set_aside(self, name: str, role: str, why: str) -> None:
        """Give a column another role. One number out of a cell with several goes alone."""
        fact = self.specs.get(name)
        column = self.columns.get(fact.column if fact else name)
        if column is None or column.role not in ("feature", "unused"):
            return
        if self.is_forced(column.name):
            if column.name not in [one["name"] for one in self.forced]:
                self.forced.append({"name": column.name, "role": role, "why": why})
        elif fact and fact.part == "quantity":
            del self.specs[name]
        else:
            column.role, column.why, column.unreadable = role, why, 0
            self.specs = {key: one for key, one in self.specs.items() if one.column != column.name}
