"""`backtest`: how a model would have done, had it been fitted at earlier dates."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth import progress
from homeworth.model.pricing.query import PredictOptions, read_rows, with_photos
from homeworth.api.calls import public
from homeworth.api.learning.fit import fit
from homeworth.api.results import Page, Result
from homeworth.api.sources import paths_of, read_options
from homeworth.arrays import Mask
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.appraisal.traits import Traits
from homeworth.model.ensemble.split import FEWEST_ROWS
from homeworth.model.state import ModelState
from homeworth.photos import PhotoSettings
from homeworth.report.views import View
from homeworth.study import baselines
from homeworth.study.errors import error_figures, range_figures
from homeworth.study.periods import PERIODS, Period, last_periods, usual_months
from homeworth.tables import Columns, Joins, Reading, Source, Table, Where, read_sales, source_list
from homeworth.workers import side_by_side

FITTING = "Fitting at each cut-off"
MOST_ROWS_TOGETHER = 200_000
FEWEST_KNOWN = 30  # sales before a cut-off
_SQUARES = {"1 km square": 0.01, "4 km square": 0.04}  # about so many degrees
_FIGURES = ("log_mae", "mdape", "ppe10", "ppe20", "bias")

log = logging.getLogger(__name__)


class Backtest(Result):
    """How the model would have done in each period, and over all of them."""

    files: list[str]
    price: str
    months: int
    level: float
    periods: list[dict[str, Any]]
    overall: dict[str, Any]
    _inputs: Sequence[Path] = ()

    def view(self) -> View:
        from homeworth.report.history import backtest_view

        return backtest_view(self)

    def report(self) -> Page["Backtest"]:
        """The result with its charts, as one self-contained HTML page."""
        from homeworth.report.pages import render

        return Page.of(render("backtest", {"result": self}), self, self._inputs)


@public
def backtest(
    tables: Source | Sequence[Source],
    *,
    periods: int = PERIODS,
    months: int | None = None,
    level: float = 0.8,
    price: str | int | None = None,
    photos: PathLike | Sequence[PathLike] | None = None,
    date: str | int | None = None,
    id: str | int | None = None,
    ignore: Sequence[str] | None = None,
    use: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    where: Where | None = None,
    market: str | int | None = None,
    formula: str | None = None,
    encoder: str | PhotoSettings | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    columns: Columns | None = None,
    dayfirst: bool | None = None,
    fast: bool = False,
    seed: int = 0,
) -> Backtest:
    """Fit at several cut-offs, and price the months after each with only what was known by then.

    Parameters
    ----------
    periods
        How many cut-offs. Each costs one fit.
    months
        The length of a period. By default six, or less for a table of under four years.
    photos
        The folder of photos, or one for each table.
    encoder
        The photos' encoder, as for `fit`.
    market
        The column that names the market, or `"file"` for one a table.
    formula
        A written formula to test in place of the automatic model.

    Returns
    -------
    Backtest
        What `backtest --json` prints: the figures of each of the `periods`, and `overall`.
    """
    for name, count in (("periods", periods), ("months", 1 if months is None else months)):
        if not 1 <= count <= 1200:
            raise HomeworthError(f"--{name} takes a whole number from 1 to 1200, not {count!r}.")
    if not 0 < level < 1:
        raise HomeworthError(f"--level is a share between 0 and 1, such as 0.8, not {level!r}.")
    options: dict[str, Any] = {
        "price": price, "date": date, "id": id, "ignore": ignore, "use": use, "keep": keep, "where": where,
        "market": market, "columns": columns, "dayfirst": dayfirst,
    }  # fmt: skip
    reading = read_sales(
        source_list(tables), read_options(**options, sheet=sheet, encoding=encoding, join=join)
    )
    history = _History(reading, photos, market == "file")
    months = months or usual_months(history.days[history.sales], periods)
    chosen = history.usable(last_periods(history.days[history.sales], periods, months), periods, months)
    # Early rows alone may not show which column is the price, or whether the day comes first.
    if len(reading.tables) == 1:
        options |= {role: reading.schema.column(role) for role in ("price", "date")}
    options["dayfirst"] = reading.schema.dayfirst if dayfirst is None else dayfirst

    def test(period: Period) -> tuple[dict[str, Any], pl.DataFrame]:
        with progress.renamed(f"Fitting to {period.cutoff}"):
            known, folders = history.known(period)
            state = fit(
                known, photos=folders, formula=formula, encoder=encoder, fast=fast, seed=seed, **options
            ).state
            rows, place = history.price(period, state, level, options["dayfirst"])
        own = {"cutoff": str(period.cutoff), "end": str(period.end), "learned": state.sales.about.height}
        return own | _figures(rows) | {"local_by": place}, rows

    # Photos and formulas use every core by themselves, and several large fits at once would fill the memory.
    together = photos is None and formula is None and len(reading.rows) <= MOST_ROWS_TOGETHER
    results, scored = [], []
    progress.report(FITTING, 0, len(chosen))
    for figures, rows in side_by_side(test, chosen) if together else map(test, chosen):
        results.append(figures)
        scored.append(rows)
        progress.report(FITTING, len(results), len(chosen))
    result = Backtest(
        files=[table.name for table in reading.tables],
        price=reading.schema.column("price"),
        months=months,
        level=level,
        periods=results,
        overall=_figures(pl.concat(scored)),
    )
    result._inputs = paths_of(source_list(tables), join)
    return result


class _History:
    """The whole table, which tells the market sales and their homes. No fit sees this reading."""

    def __init__(self, reading: Reading, photos: PathLike | Sequence[PathLike] | None, by_file: bool) -> None:
        self.reading, self.by_file, tables = reading, by_file, reading.tables
        self.days = reading.rows.numbers("date")
        self.sales = reading.reasons.is_null().to_numpy() & ~np.isnan(self.days)
        if not self.sales.any():
            raise HomeworthError(
                f"A backtest needs the dates of the sales, and {tables[0].name} has none. Name their column "
                "with --date COL, or see `evaluate` for the error on rows held out at random."
            )
        given = [photos] if isinstance(photos, str | os.PathLike) else photos
        self.folders: list[PathLike | None] = [None] * len(tables) if given is None else list(given)
        if len(self.folders) != len(tables):
            raise HomeworthError(
                f"Give one --photos folder for each of the {len(tables)} tables, in their order."
            )
        self.starts = np.cumsum([0, *map(len, tables)])

    def usable(self, periods: list[Period], asked: int, months: int) -> list[Period]:
        """The periods that have sales, and enough before them to learn from."""
        days = self.days[self.sales]
        found = [one for one in periods if one.known(days).sum() >= FEWEST_KNOWN and one.holds(days).any()]
        if not found:
            summary = self.reading.summary()
            raise HomeworthError(
                f"No period of {months} month{'s' * (months > 1)} has {FEWEST_KNOWN} sales before it to "
                f"learn from: there are {len(days):,}, from {summary['first_date']} to "
                f"{summary['last_date']}. Give a longer history"
                + (", or fewer --months." if months > 1 else ".")
            )
        if len(found) < asked:
            log.warning(
                "Only %s of the %s periods can be tested: the others have no sale, or under %s before them.",
                len(found), asked, FEWEST_KNOWN,
            )  # fmt: skip
        return found

    def _parts(self, rows: Mask) -> list[tuple[int, Table]]:
        """The tables, cut down to these rows, that have any; each with its position."""
        own = np.split(rows, self.starts[1:-1])
        return [
            (at, replace(table, cells=table.cells.filter(own[at]), notes=[], joins=[]))
            for at, table in enumerate(self.reading.tables)
            if own[at].any()
        ]

    def _learnable(self, period: Period) -> Mask:
        """The rows up to the cut-off, of the markets that had enough sales by then."""
        known = period.known(self.days)
        enough = pl.lit(pl.Series(known & self.sales)).sum().over("market") >= FEWEST_ROWS
        return known & self.reading.rows.about.select(enough).to_series().to_numpy()

    def known(self, period: Period) -> tuple[list[Table], list[PathLike] | None]:
        """The tables as they would have been at the cut-off, and their folders of photos."""
        parts, names = self._parts(self._learnable(period)), self.reading.schema.markets
        tables = [replace(table, name=f"{names[at]}.csv") if self.by_file else table for at, table in parts]
        return tables, [folder for at, _ in parts if (folder := self.folders[at])] or None

    def price(
        self, period: Period, state: ModelState, level: float, dayfirst: bool | None
    ) -> tuple[pl.DataFrame, str | None]:
        """The period's sales with their estimates and baselines, and the place that the median goes by."""
        later, rows = self.sales & period.holds(self.days), self.reading.rows
        answers = []
        for at, table in self._parts(later):
            asking = PredictOptions(photos=self.folders[at], dayfirst=dayfirst)
            query = with_photos(state, read_rows(state, table, asking), asking)
            own = rows.about.filter(
                later & (np.searchsorted(self.starts, np.arange(len(rows)), "right") == at + 1)
            )
            blind = query.rows.about.with_columns(price=pl.lit(None, pl.Float64), market=own["market"])
            found = state.engine.estimate(replace(query, rows=replace(query.rows, about=blind)))
            answers.append(np.column_stack([np.exp(found.log), *found.bounds(level)]))
        estimates = pl.DataFrame(np.concatenate(answers), ["estimate", "low", "high"], orient="row")
        sales, places = self._with_places(state)
        known, sold = sales.filter(self.sales & self._learnable(period)), sales.filter(later)
        median, place = baselines.local_median(known, sold, places)
        guesses = {"local_median": median, "last_sale": baselines.last_sale(known, sold)}
        scored = estimates.with_columns(sold["price"], *(pl.Series(*pair) for pair in guesses.items()))
        learned = pl.col("local_median").is_not_nan()  # not so in a market that had too few sales
        return scored.with_columns(pl.when(learned).then("estimate")).fill_nan(None), place and place[1:]

    def _with_places(self, state: ModelState) -> tuple[pl.DataFrame, list[str]]:
        """What the baselines read. The names of places begin with a space, which no other column's does."""
        rows = self.reading.rows
        named = Traits.of(state.schema, state.sales.facts, state.sales.about, {}).places
        places = [rows.facts[name] for name in named if name in rows.facts.columns]
        places += [rows.about["street"], rows.about["sheet"].alias("map sheet")]
        for name, side in _SQUARES.items():
            square = pl.concat_str((pl.col("lat", "lon") // side), separator=" ")
            places.append(rows.about.select(square.alias(name)).to_series())
        columns = {f" {column.name}": column for column in places if column.count()}
        return rows.about.select("price", "date", "market", "home").with_columns(**columns), list(columns)


def _errors(rows: pl.DataFrame, guess: str) -> dict[str, Any]:
    if not rows.height:
        return dict.fromkeys(_FIGURES)
    found = error_figures(rows[guess].to_numpy(), rows["price"].to_numpy())
    return {name: found[name] for name in _FIGURES}


def _figures(sales: pl.DataFrame) -> dict[str, Any]:
    """The model's figures and the local median's on the priced sales; and those of the resold homes."""
    rows = sales.drop_nulls("estimate")
    resold = rows.drop_nulls("last_sale")
    ranges = (rows[name].to_numpy() for name in ("estimate", "low", "high", "price"))
    return {
        "sales": sales.height,
        "rows": rows.height,
        "priced": rows.height / sales.height,
        **_errors(rows, "estimate"),
        **(range_figures(*ranges) if rows.height else {"coverage": None, "width": None}),
        "baseline": _errors(rows, "local_median"),
        "last_sale": {
            "rows": resold.height,
            **_errors(resold, "last_sale"),
            "model": _errors(resold, "estimate"),
        },
    }
