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
    from homeworth.api.appraisal.valuation import write_grid
    from homeworth.api.assessment.ratios import ratios
    from homeworth.api.assessment.roll import Roll
    from homeworth.api.demo import Demo, run_demo
    from homeworth.api.formulas.fit import FittedFormula, fit_formula
    from homeworth.api.formulas.show import formula_of
    from homeworth.api.formulas.suggest import suggest_formula
    from homeworth.api.learning.backtest import Backtest, backtest
    from homeworth.api.learning.fit import fit
    from homeworth.api.learning.inspect import inspect
    from homeworth.api.model import Model, load
    from homeworth.api.photo_comparing import PhotoComparison, compare_photos
    from homeworth.api.photo_features import photo_features
    from homeworth.api.photo_fetching import fetch_photos
    from homeworth.api.photo_showing import PhotoRegions, show_photo
    from homeworth.api.photo_tuning import tune_photos
    from homeworth.api.photo_words import PhotoDescriptions, PhotoRanking, describe_photos, rank_photos
    from homeworth.api.pricing.deals import Deals
    from homeworth.api.pricing.index import PriceIndex
    from homeworth.api.regressor import PriceRegressor
    from homeworth.api.results import (
        Adjustments,
        Coefficients,
        Evaluation,
        Improvements,
        Inspection,
        Page,
        RatioStudy,
        Statement,
        Suggestion,
    )
    from homeworth.web.serving import serve

__all__ = [
    "Adjustments",
    "Backtest",
    "Coefficients",
    "Deals",
    "Demo",
    "Evaluation",
    "FittedFormula",
    "HomeworthError",
    "Improvements",
    "Inspection",
    "Model",
    "Page",
    "PhotoComparison",
    "PhotoDescriptions",
    "PhotoRanking",
    "PhotoRegions",
    "PriceIndex",
    "PriceRegressor",
    "RatioStudy",
    "Roll",
    "Statement",
    "Suggestion",
    "backtest",
    "compare_photos",
    "describe_photos",
    "fetch_photos",
    "fit",
    "fit_formula",
    "formula_of",
    "inspect",
    "load",
    "photo_features",
    "rank_photos",
    "ratios",
    "run_demo",
    "scheduler",
    "serve",
    "show_photo",
    "suggest_formula",
    "tune_photos",
    "write_grid",
]

_MODULES = {
    "api.learning.backtest": "Backtest backtest",
    "api.pricing.deals": "Deals",
    "api.demo": "Demo run_demo",
    "api.learning.fit": "fit",
    "api.formulas.show": "formula_of",
    "api.formulas.suggest": "suggest_formula",
    "api.formulas.fit": "FittedFormula fit_formula",
    "api.appraisal.valuation": "write_grid",
    "api.pricing.index": "PriceIndex",
    "api.learning.inspect": "inspect",
    "api.model": "Model load",
    "api.photo_comparing": "PhotoComparison compare_photos",
    "api.photo_features": "photo_features",
    "api.photo_fetching": "fetch_photos",
    "api.photo_showing": "PhotoRegions show_photo",
    "api.photo_tuning": "tune_photos",
    "api.photo_words": "PhotoDescriptions PhotoRanking describe_photos rank_photos",
    "api.assessment.ratios": "ratios",
    "api.regressor": "PriceRegressor",
    "api.results": "Adjustments Coefficients Evaluation Improvements Inspection "
    "Page RatioStudy Statement Suggestion",
    "api.assessment.roll": "Roll",
    "web.serving": "serve",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"homeworth.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
