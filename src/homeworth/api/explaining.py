"""`explain`: a statement that adds up to the estimate, and comparable listings."""

from dataclasses import replace
from typing import Any

import numpy as np

from homeworth.api.asking import (
    PredictOptions,
    ask_row,
    estimate,
)
from homeworth.api.predicting import answers
from homeworth.arrays import Ints
from homeworth.errors import HomeworthError
from homeworth.model.engine import Explanation, Query
from homeworth.model.explain.statement import shown
from homeworth.model.state import ModelState
from homeworth.money import decimals, iso_date

COMPARED_FACTS = 5


def explain(
    state: ModelState, source: Any, asking: PredictOptions, row: int, level: float, comparables: int
) -> dict[str, Any]:
    """The statement of one row, counted from 1."""
    return statement(state, ask_row(state, source, asking, row)[0], level, comparables)


def statement(state: ModelState, query: Query, level: float, comparables: int) -> dict[str, Any]:
    """The statement of a query of one row, as plain data."""
    found = estimate(state, query)
    answer, about = answers(found, level).row(0, named=True), query.rows.about.row(0, named=True)
    if answer["estimate"] is None:
        raise HomeworthError(f"Row {about['row']} has no estimate to explain. {answer['note']}")
    [explanation], [market] = state.engine.explanations(query), state.engine.markets(query.rows)
    near = state.sales.comparables(
        query, state.engine.importance, found.log[0], market, found.twin[0], comparables
    )
    last = state.last_day(market)
    return {
        **answer,
        "level": level,
        "as_of": None if last is None else iso_date(last if about["date"] is None else about["date"]),
        **{name: about[name] for name in ("file", "row", "id", "label", "lat", "lon")},
        "market": market,
        "currency": state.currency if market is None else "",
        "price_kind": state.schema.price_kind,
        **_balanced(_worded(explanation, state), answer["estimate"]),
        "ask_for": explanation.ask_for[:3],
        "comparables": _comparables(state, query, near),
    }


def _worded(explanation: Explanation, state: ModelState) -> Explanation:
    """Flags are numbers inside the model, and yes or no to a person."""
    flags = [name for name, kind in state.schema.facts.items() if kind == "flag"]
    words = {
        f"{name}: {digit}": f"{name}: {word}" for name in flags for digit, word in enumerate(("no", "yes"))
    }
    return replace(
        explanation,
        lines=[replace(line, label=words.get(line.label, line.label)) for line in explanation.lines],
    )


def _balanced(explanation: Explanation, estimate: float) -> dict[str, Any]:
    """Rounded as the estimate is, with what rounding leaves over on the largest line."""
    places = decimals(estimate) + 2
    base, amounts = (
        round(explanation.base, places),
        [round(line.amount, places) for line in explanation.lines],
    )
    if amounts:
        largest = int(np.argmax(np.abs(amounts)))
        amounts[largest] = round(amounts[largest] + estimate - base - sum(amounts), places + 2)
    lines = [
        {"label": line.label, "amount": amount, "fact": line.fact}
        for line, amount in zip(explanation.lines, amounts, strict=True)
    ]
    return {"base": base if amounts else estimate, "base_label": explanation.base_label, "lines": lines}


def _comparables(state: ModelState, query: Query, near: Ints) -> list[dict[str, Any]]:
    sales, about, importance = state.sales, query.rows.about, state.engine.importance
    kinds = state.schema.facts
    names = sorted(
        (name for name in sales.facts.columns if kinds[name] != "date"),
        key=lambda name: -importance.get(name, 0),
    )
    km, found = sales.distances(about["lat"][0], about["lon"][0]), []
    for position in near.tolist():
        sale = sales.about.row(position, named=True)
        facts = {name: sales.facts[name][position] for name in names[:COMPARED_FACTS]}
        own = {name: query.rows.facts[name][0] for name in facts}
        found.append(
            {
                "id": sale["id"] or f"row {sale['row']}",
                **{name: sale[name] for name in ("price", "label", "file", "row", "lat", "lon")},
                "date": iso_date(sale["date"]),
                "km": None if np.isnan(km[position]) else round(float(km[position]), 2),
                "facts": facts,
                "differences": [
                    f"{name} {shown(cell)} (here {shown(own[name])})"
                    for name, cell in facts.items()
                    if own[name] is not None and cell != own[name]
                ],
                "position": position,
            }
        )
    return found
