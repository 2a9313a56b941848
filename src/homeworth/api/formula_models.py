"""From a formula that the user wrote to an ordinary model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from homeworth.api.formula_inputs import FormulaInputs
from homeworth.arrays import Floats
from homeworth.errors import HomeworthError
from homeworth.formula.fitting import Fitting, Settings
from homeworth.formula.result import FormulaFit
from homeworth.formula.written import read_formula, refuse_price_as_input
from homeworth.model.engine import Query
from homeworth.model.engines.formula import Sources
from homeworth.model.engines.formula_training import train_formula
from homeworth.model.sales import Sales
from homeworth.model.state import Holdout, ModelState
from homeworth.tables import Reading, ReadOptions, Rows, Source, read_sales
from homeworth.tables.reading import read_tables
from homeworth.tables.values.facts import Fact

_DATE_ROLES = ("date", "year", "month", "day")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Solved:
    """A fit, with the facts and prices of all rows of its tables."""

    fitting: Fitting
    fit: FormulaFit
    specs: list[Fact]
    facts: pl.DataFrame
    prices: Floats


def fit_formula_model(
    sources: Sequence[Source], formula: str, options: ReadOptions, *, seed: int = 0
) -> ModelState:
    """`fit --formula`: the absolute loss, on the rows that `fit` keeps."""
    if options.market is not None:
        raise HomeworthError(
            "A written formula prices one market. Give each market a coefficient, as in rate[city] * area, "
            "or choose one with --where."
        )
    if not isinstance(formula, str):
        raise HomeworthError("A Python function cannot go into a model file. Fit it with `fit_formula`.")
    tables = read_tables(sources, options)
    inputs = FormulaInputs(tables[0], options.dayfirst)
    written = read_formula(formula, tables[0].cells.columns)
    price = inputs.price_column(options.price, written.price, written.columns)
    refuse_price_as_input(written, price)
    for header in set(map(tables[0].lookup, options.ignore)) & set(written.columns):
        raise HomeworthError(f"The formula reads {header!r}, which --ignore leaves out. Drop one of the two.")
    reading = read_sales(tables, replace(options, price=price, join=None))
    specs, facts = inputs.facts(written)
    schema = replace(reading.schema, specs=tuple(specs))
    facts = pl.concat(
        [facts, *(schema.apply(table, dayfirst=options.dayfirst).facts for table in tables[1:])]
    )
    prices, reasons = reading.rows.numbers("price"), reading.reasons
    left_out = {why: reasons.eq_missing(why).to_numpy() for why in reasons.drop_nulls().unique().sort()}
    columns = Sources.of(specs).columns(facts, len(prices))
    settings = Settings()
    fitting = Fitting.of_text(written, columns, prices, settings, left_out)
    state = formula_state(
        reading, Solved(fitting, fitting.summary(settings.level), specs, facts, prices), seed
    )
    log.info("`homeworth formula MODEL` shows the coefficients and their intervals.")
    return state


def formula_state(reading: Reading, solved: Solved, seed: int) -> ModelState:
    """`reading` gives what the formula does not read: ids, hosts, places and the currency."""
    fit, used, sources = solved.fit, solved.fitting.used, Sources.of(solved.specs)
    equation = fit.usable()
    for column in reading.columns:
        if column.role == "leak" and column.name in equation.written.columns:
            log.warning(
                "The formula reads %r, which %s. Its errors will flatter it.", column.name, column.why
            )

    # Only a formula that reads the sale date can price for a date, so any other model keeps none.
    roles, about = reading.schema.roles, reading.rows.about.with_columns(price=pl.Series(solved.prices))
    dated = roles.get("date") if roles.get("date") in sources.dates else None
    if not dated:
        roles = {role: header for role, header in roles.items() if role not in _DATE_ROLES}
        about = about.with_columns(date=pl.lit(None, pl.Float64))
    schema = replace(reading.schema, specs=tuple(solved.specs), roles=roles)
    rows = Rows(solved.facts, solved.facts.select(pl.all().is_null()), about).take(used)
    engine, fitted = train_formula(solved.fitting, fit, sources, rows, dated, seed)
    sales = Sales.of(Query(rows), dict(schema.facts), fitted)
    return ModelState(schema, engine, sales, Holdout.of(fitted), _summary(reading, fit), schema.currency)


def _summary(reading: Reading, fit: FormulaFit) -> dict[str, Any]:
    """What `inspect` would say, with the rows and columns that the formula used."""
    summary, read = reading.summary(), fit.usable().written.columns
    for column in summary["columns"]:
        if column["name"] in read:
            column.update(role="feature", why="is in the formula")
        elif column["role"] in ("feature", "opinion"):
            column.update(role="unused", why="is not in the formula")
    leaks = [name for name in summary["leaks"] if name not in read]
    return summary | {"used": fit.rows, "set_aside": fit.set_aside, "leaks": leaks, "opinions": []}
