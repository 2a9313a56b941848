"""Plain data into HTML. Every value is escaped; only the charts, which escape their own text, are markup."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from homeworth.report import (
    assessment_charts,
    assessment_words,
    charts,
    history,
    history_charts,
    price_levels,
    roll_words,
    statement_charts,
    valuation_words,
    words,
)
from homeworth.report.canvas import short


def _as_markup(chart: Callable[..., str]) -> Callable[..., Markup]:
    return lambda *data: Markup(chart(*data))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("homeworth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cash=words.cash,
        change=words.change,
        compact=words.compact,
        count="{:,}".format,
        share=lambda share, places=0: f"{share:,.{places}%}",
        level=lambda level: f"{100 * level:g}%",
        minus=lambda text: re.sub(r"-(?=\d)", "−", text),
        short=short,
        breakable=lambda text: Markup("_<wbr>").join(text.split("_")),
    )
    environment.globals.update(
        words=words,
        history=history,
        price_levels=price_levels,
        valuation_words=valuation_words,
        assessment=assessment_words,
        rolling=roll_words,
        crowded=charts.CROWDED,
    )
    for module in (assessment_charts, charts, history_charts, statement_charts):
        drawn = {name: chart for name, chart in vars(module).items() if name.endswith("_svg")}
        environment.globals.update({name: _as_markup(chart) for name, chart in drawn.items()})
    return environment


def render(page: str, data: dict[str, Any], source: str = "") -> str:
    """The page `report` or `valuation`. `source` is a line on where the data came from."""
    return _environment().get_template(f"{page}.html").render(data, source=source)
