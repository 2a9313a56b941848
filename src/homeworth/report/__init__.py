"""The HTML report, the valuation page and their charts. Matplotlib and Jinja load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from homeworth.model.deals import verdict as verdict
    from homeworth.report.condensing import condensed as condensed
    from homeworth.report.statement_charts import places_svg as places_svg

_HOMES = {
    "condensed": "report.condensing",
    "places_svg": "report.statement_charts",
    "verdict": "model.deals",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"homeworth.{_HOMES[name]}"), name)
