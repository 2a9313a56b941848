"""A table that has been priced, to be sorted, filtered and downloaded."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from homeworth.api.asking import PredictOptions
from homeworth.api.dealing import describe, find_deals
from homeworth.api.predicting import predict_batches
from homeworth.arrays import Ints
from homeworth.errors import HomeworthError
from homeworth.model import deals
from homeworth.model.state import ModelState
from homeworth.tables import Table, number_column, with_answers
from homeworth.tables.roles.matching import match_headers
from homeworth.tables.values.cells import as_text
from homeworth.web.models.served import Served
from homeworth.web.pricing.appraisal import LEVEL

PAGE = 50
SHOWN_FACTS = 3


class View(BaseModel):
    """Which rows to show, and in what order. `sort` is an answer's name, or a column's position."""

    sort: str = ""
    down: bool = False
    find: str = Field("", max_length=200)
    verdict: Literal["", "under", "fair", "over", "check"] = ""
    least: str = Field("", max_length=40)
    most: str = Field("", max_length=40)
    page: int = Field(1, ge=1)


@dataclass(eq=False)
class Priced:
    """`answers` has a row for each of the table's, and `order` is the order that the command line gives."""

    served: Served
    table: Table
    asking: PredictOptions
    level: float
    answers: pl.DataFrame
    order: Ints
    prices: pl.Series | None = None  # that were judged
    summary: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    explainable: bool = True  # not once the photos that it was priced with are gone

    @staticmethod
    def of(
        served: Served, table: Table, asking: PredictOptions, level: float | None, *, judge: bool
    ) -> "Priced":
        """With `judge`, deals if the table has prices; else estimates."""
        state = served.model.state
        if judge and (asking.price or _has_prices(state, table)):
            level = level or deals.LEVEL
            found = find_deals(state, table, asking, level)
            prices, summary = found.about["price"], describe(found.summary)
            return Priced(served, table, asking, level, found.answers, found.order, prices, summary)
        level = level or LEVEL
        answers = pl.concat(found for _, found in predict_batches(state, table, asking, level))
        return Priced(served, table, asking, level, answers, np.arange(len(table)))

    @property
    def size(self) -> int:
        """In bytes."""
        return int(self.table.cells.estimated_size() + self.answers.estimated_size())

    def own_columns(self) -> tuple[list[int], list[int]]:
        """The positions of the columns worth showing: those that name a row, and its main facts."""
        schema, headers = self.served.model.state.schema, self.table.cells.columns
        naming = [name for name in (schema.column("id"), schema.column("label"), *schema.private[:1]) if name]
        facts = [one.column for one in self.served.form.leading if one.kind != "place"]
        matched = match_headers([*naming, *facts], headers) | schema.matched(self.table)
        names = list(dict.fromkeys(headers.index(matched[name]) for name in naming if name in matched))
        main = [headers.index(matched[name]) for name in facts if name in matched]
        return names, [position for position in main if position not in names][:SHOWN_FACTS]

    def select(self, view: View) -> tuple[Ints, dict[str, str]]:
        """The positions of the rows in view, and what is wrong with the view's fields."""
        wanted, mistakes = np.ones(len(self.table), bool), {}
        if text := view.find.strip().lower():
            columns = [*self.table.cells.iter_columns(), self.answers["note"]]
            holds = (as_text(one).str.to_lowercase().str.contains(text, literal=True) for one in columns)
            wanted &= np.logical_or.reduce([one.fill_null(False).to_numpy() for one in holds])
        if view.verdict and self.prices is not None:
            wanted &= self.answers["verdict"].eq_missing(view.verdict).to_numpy()
        for name, typed, within in (
            ("least", view.least, np.greater_equal),
            ("most", view.most, np.less_equal),
        ):
            if not typed.strip():
                continue
            if (bound := self.served.form.price(typed)) is None:
                mistakes[name] = "Enter a price above zero."
            else:
                wanted &= within(self.answers["estimate"].to_numpy(), bound)
        order = self.order
        if (key := self._sort_key(view.sort)) is not None:
            order = key.arg_sort(descending=view.down, nulls_last=True).to_numpy()
        return order[wanted[order]], mistakes

    def _sort_key(self, name: str) -> pl.Series | None:
        cells = self.table.cells
        if name in map(str, range(cells.width)):
            with suppress(HomeworthError):
                return number_column(self.table, cells.columns[int(name)])
            return as_text(cells.to_series(int(name))).str.to_lowercase().replace("", None)
        if name in self.answers.columns:
            return self.answers[name]
        return {"price": self.prices, "row": pl.Series(np.arange(cells.height))}.get(name)

    def rows(self, positions: Ints, columns: list[int]) -> list[dict[str, Any]]:
        """For a page: the answers, with `row`, `price` and some of the row's own `cells` by position."""
        own = {at: as_text(self.table.cells.to_series(at).gather(positions)).to_list() for at in columns}
        return [
            answer
            | {
                "row": position + 1,
                "price": None if self.prices is None else self.prices[position],
                "cells": {at: cells[number] or "" for at, cells in own.items()},
            }
            for number, (position, answer) in enumerate(
                zip(positions.tolist(), self.answers[positions].to_dicts(), strict=True)
            )
        ]

    def frame(self, positions: Ints) -> pl.DataFrame:
        """For a download: every column, as the command line writes them."""
        return with_answers(self.table.cells, self.answers)[positions]


def _has_prices(state: ModelState, table: Table) -> bool:
    schema = state.schema
    return schema.column("price") in schema.matched(table) and bool(
        schema.apply(table).about["price"].count()
    )
