"""What is it worth, and why?

>>> model = homeworth.fit("sales.csv", price="SalePrice")  # doctest: +SKIP
>>> model.predict("new_homes.csv")  # doctest: +SKIP

Each name loads its libraries on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from homeworth.errors import HomeworthError
from homeworth.workers import scheduler

if TYPE_CHECKING:
    from homeworth.api.backtesting import Backtest, backtest
    from homeworth.api.fitting import fit
    from homeworth.api.formula_reading import formula_of
    from homeworth.api.formulas import fit_formula
    from homeworth.api.grid_workbook import write_grid
    from homeworth.api.inspecting import inspect
    from homeworth.api.model import Model, load
    from homeworth.api.ratio_study import ratios
    from homeworth.api.regressor import PriceRegressor
    from homeworth.api.roll import Roll

__all__ = [
    "Backtest",
    "HomeworthError",
    "Model",
    "PriceRegressor",
    "Roll",
    "backtest",
    "fit",
    "fit_formula",
    "formula_of",
    "inspect",
    "load",
    "ratios",
    "scheduler",
    "write_grid",
]

_HOMES = {
    "Backtest": "backtesting",
    "Model": "model",
    "PriceRegressor": "regressor",
    "Roll": "roll",
    "backtest": "backtesting",
    "fit": "fitting",
    "fit_formula": "formulas",
    "formula_of": "formula_reading",
    "inspect": "inspecting",
    "load": "model",
    "ratios": "ratio_study",
    "write_grid": "grid_workbook",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"homeworth.api.{_HOMES[name]}"), name)
