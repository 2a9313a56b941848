"""`explain`: a statement that adds up to the estimate, and comparable listings."""

from dataclasses import replace
from typing import Any

import numpy as np

from homeworth.api.asking import (
    Asking,
    ask_row,
    estimate,
    market_names,
)
from homeworth.api.predicting import answers
from homeworth.arrays import Ints
from homeworth.errors import HomeworthError
from homeworth.model.core import Core
from homeworth.model.engine import Account, Query
from homeworth.model.statement import shown
from homeworth.money import decimals, iso_date

COMPARED_FACTS = 5


def explain(
    core: Core, source: Any, asking: Asking, row: int, level: float, comparables: int
) -> dict[str, Any]:
    """The statement of one row, counted from 1."""
    return statement(core, ask_row(core, source, asking, row)[0], level, comparables)


def statement(core: Core, query: Query, level: float, comparables: int) -> dict[str, Any]:
    """The statement of a query of one row, as plain data."""
    found = estimate(core, query)
    answer, about = answers(found, level).row(0, named=True), query.rows.about.row(0, named=True)
    if answer["estimate"] is None:
        raise HomeworthError(f"Row {about['row']} has no estimate to explain. {answer['note']}")
    [account], [market] = core.engine.accounts(query), market_names(core, query)
    near = core.sales.comparables(
        query, core.engine.importance, found.log[0], market, found.twin[0], comparables
    )
    last = core.last_day(market)
    return {
        **answer,
        "level": level,
        "as_of": None if last is None else iso_date(last if about["date"] is None else about["date"]),
        **{name: about[name] for name in ("file", "row", "id", "label", "lat", "lon")},
        "market": market,
        "currency": core.currency if market is None else "",
        "price_kind": core.schema.price_kind,
        **_balanced(_worded(account, core), answer["estimate"]),
        "ask_for": account.ask_for[:3],
        "comparables": _comparables(core, query, near),
    }


def _worded(account: Account, core: Core) -> Account:
    """Flags are numbers inside the model, and yes or no to a person."""
    flags = [name for name, kind in core.schema.facts.items() if kind == "flag"]
    words = {
        f"{name}: {digit}": f"{name}: {word}" for name in flags for digit, word in enumerate(("no", "yes"))
    }
    return replace(
        account, lines=[replace(line, label=words.get(line.label, line.label)) for line in account.lines]
    )


def _balanced(account: Account, estimate: float) -> dict[str, Any]:
    """Rounded as the estimate is, with what rounding leaves over on the largest line."""
    places = decimals(estimate) + 2
    base, amounts = round(account.base, places), [round(line.amount, places) for line in account.lines]
    if amounts:
        largest = int(np.argmax(np.abs(amounts)))
        amounts[largest] = round(amounts[largest] + estimate - base - sum(amounts), places + 2)
    lines = [
        {"label": line.label, "amount": amount, "fact": line.fact}
        for line, amount in zip(account.lines, amounts, strict=True)
    ]
    return {"base": base if amounts else estimate, "base_label": account.base_label, "lines": lines}


def _comparables(core: Core, query: Query, near: Ints) -> list[dict[str, Any]]:
    sales, about, importance = core.sales, query.rows.about, core.engine.importance
    kinds = core.schema.facts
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
