"""Fitting a price formula that the user wrote."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.formula_inputs import FormulaInputs
from homeworth.api.formula_models import Solved, formula_state
from homeworth.api.model import Model
from homeworth.api.sources import paths_of
from homeworth.arrays import Floats
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.formula.columns import Labels
from homeworth.formula.fitting import Fitting, Settings
from homeworth.formula.functions import Function, survey
from homeworth.formula.layout import Bounds, Values
from homeworth.formula.result import FormulaFit
from homeworth.formula.written import read_formula, refuse_price_as_input
from homeworth.model.engines.formula import Sources
from homeworth.tables import Joins, ReadOptions, Source, Table, Where, read_sales, read_table, wanted_rows
from homeworth.tables.options import NOT_WANTED

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FittedFormula(FormulaFit):
    """What `fit_formula` found, and the model that it makes."""

    _build: Callable[[], Model] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def model(self) -> Model:
        """The formula as an ordinary model, to `predict`, `explain` and `evaluate` with."""
        self.usable()
        assert self._build
        return self._build()

    def predict(self, table: Any, **options: Any) -> Any:
        """As `Model.predict`."""
        return self.model.predict(table, **options)

    def save(self, path: PathLike) -> None:
        """Write a model file. A fit that did not converge, or one of a Python function, is refused."""
        self.model.save(path)


def fit_formula(
    table: Source,
    formula: str | Function,
    *,
    loss: str = "absolute",
    start: Values | None = None,
    fix: Values | None = None,
    bounds: Bounds | None = None,
    level: float = 0.9,
    price: str | None = None,
    where: Where | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    dayfirst: bool | None = None,
) -> FittedFormula:
    """Fit a formula to the rows as given, and find an interval for each coefficient.

    `formula` is text such as `"price ~ rate[district] * area"`, or a JAX function of `(params, columns)`
    that returns a price for each row. `loss` is absolute, relative, huber or squared. `start` and `fix` map
    coefficients to values, and `bounds` to `(low, high)`, with None for no bound. Check `converged` on the
    result: a fit that did not converge has no intervals.
    """
    settings = Settings(loss, start or {}, fix or {}, bounds or {}, level)
    inputs = FormulaInputs(read_table(table, sheet=sheet, encoding=encoding, join=join), dayfirst)
    options = ReadOptions(where=where, keep="all", dayfirst=dayfirst)
    wanted, build = wanted_rows([inputs.table], where, dayfirst), None
    if isinstance(formula, str):
        written = read_formula(formula, inputs.table.cells.columns, settings.declared)
        header = inputs.price_column(price, written.price, written.columns)
        refuse_price_as_input(written, header)
        specs, facts = inputs.facts(written)
        columns = Sources.of(specs).columns(facts, len(wanted))
        prices = inputs.prices(header, wanted)
        fitting = Fitting.of_text(written, columns, prices, settings, {NOT_WANTED: ~wanted})
        fit = fitting.summary(level)
        solved = Solved(fitting, fit, specs, facts, prices)
        build = partial(_model, inputs.table, replace(options, price=header), solved, paths_of([table], join))
    elif callable(formula):
        header = inputs.price_column(price, None, [])
        given = settings.start, settings.fix
        shapes, columns = survey(formula, lambda name: _read(inputs, name, header), len(wanted), *given)
        prices = inputs.prices(header, wanted)
        fit = Fitting.of_function(formula, shapes, columns, prices, settings, {NOT_WANTED: ~wanted}).summary(
            level
        )
    else:
        raise HomeworthError("The formula must be text, or a JAX function of (params, columns).")
    if not fit.converged:
        log.warning(fit.trouble)
    return FittedFormula(**vars(fit), _build=build)


def _model(table: Table, options: ReadOptions, solved: Solved, inputs: list[Path]) -> Model:
    return Model(formula_state(read_sales([table], options), solved, seed=0), inputs)


def _read(inputs: FormulaInputs, name: str, price: str) -> Floats | Labels:
    """A column that a Python function asks for."""
    header = inputs.table.find(name)
    if header == price:
        raise HomeworthError(f"The function reads the price, {price!r}, which it is meant to work out.")
    fact, values = inputs.number(header) if inputs.is_number(header) else inputs.levels(header, header)
    columns = Sources.of([fact]).columns(pl.DataFrame({header: values}), len(values))
    return columns.labels.get(header) or np.asarray(columns.numbers[header])
