"""The comparables, their grid and the value that they indicate, as plain data."""

from typing import Any

import numpy as np

from homeworth.model.appraisal.choices import Choices, sale_id
from homeworth.model.appraisal.grid import DATE, PLACE, ComparisonGrid, GridRow, compare
from homeworth.model.appraisal.subject import Subject
from homeworth.model.appraisal.wording import (
    in_sentence,
    is_hashed,
    noun,
    step_of,
    to_step,
    written,
    written_date,
    written_distance,
)
from homeworth.model.explain.statement import shown
from homeworth.money import iso_date, rounded

COMPARED_FACTS = 5
UNLIKE = 0.5  # a gross adjustment at which a comparable says little that the model did not
AGREES = 0.02  # a gap between the indicated value and the estimate that needs no explaining


def comparison(subject: Subject, count: int, choices: Choices) -> dict[str, Any]:
    """The part of a statement that rests on comparables."""
    grid = compare(subject, count, choices)
    comparables = [_comparable(subject, grid, at) for at in range(len(grid.positions))]
    mean = sum(each["weight"] * each["adjusted_price"] for each in comparables)
    indicated = float(rounded(np.array(mean))) if comparables else None
    said = "" if indicated is None else _reconciliation(subject, grid, indicated) + _caution(comparables)
    step = step_of(subject.estimate)
    return {
        "comparables": comparables,
        "grid": [_row(subject, grid, row) for row in grid.rows],
        "indicated": indicated,
        "reconciliation": said,
        "search": grid.notes,
        "chosen": grid.chosen,
        "others": [_sale(subject, grid, position) for position in grid.others],
        "earlier_sales": [
            _sale(subject, grid, position) | {"adjusted_price": to_step(today, step)}
            for position, today in grid.earlier.items()
        ],
        "trend": [
            {"date": iso_date(day), "level": round(100 * level, 1)} for day, level in grid.trend.items()
        ],
    }


def _sale(subject: Subject, grid: ComparisonGrid, position: int) -> dict[str, Any]:
    sale, km = subject.state.sales.about.row(position, named=True), grid.km.get(position)
    return {
        "id": sale_id(sale),
        **{name: sale[name] for name in ("price", "label", "file", "row", "lat", "lon")},
        "date": iso_date(sale["date"]),
        "km": None if km is None else round(km, 2),
        "position": position,
    }


def _comparable(subject: Subject, grid: ComparisonGrid, at: int) -> dict[str, Any]:
    state, position = subject.state, grid.positions[at]
    sale = _sale(subject, grid, position)
    cells = state.sales.facts.row(position, named=True) if state.sales.facts.width else {}
    amounts = [row.amounts[at] for row in grid.rows]
    cells = {name: None if is_hashed(cell) else cell for name, cell in cells.items()}
    facts = {name: cells[name] for name in state.pool.importance if name in cells}
    facts = dict(list(facts.items())[:COMPARED_FACTS])
    kinds, places = state.traits.kinds, subject.places or state.traits.places
    return sale | {
        "kind": cells[subject.kind or kinds[0]] if kinds else None,
        "place": cells[places[0]] if places else None,
        "facts": facts,
        "differences": [
            f"{name} {shown(cell)} (here {shown(subject.known[name])})"
            for name, cell in facts.items()
            if name in subject.known and cell != subject.known[name] and not is_hashed(subject.known[name])
        ],
        "adjustments": [
            {"label": row.label, "amount": amount, "fact": row.fact}
            for row, amount in zip(grid.rows, amounts, strict=True)
            if amount or row.label in (DATE, PLACE)
        ],
        "adjusted_price": round(sale["price"] + sum(amounts), 9),
        "net": round(sum(amounts) / sale["price"], 6),
        "gross": round(sum(map(abs, amounts)) / sale["price"], 6),
        "weight": grid.weights[at],
        "included": position in grid.included,
    }


def _row(subject: Subject, grid: ComparisonGrid, row: GridRow) -> dict[str, Any]:
    """A row as it is shown: its name, then the subject's cell and each comparable's."""
    state, name = subject.state, row.label
    own, cells = "", [""] * len(grid.positions)
    if row.fact:
        name, (own, *cells) = state.schema.label(row.fact), _cells(subject, row.fact, grid.positions)
    elif row.label == DATE:
        name, own = f"Date of {noun(state.schema)}", written_date(subject.day)
        cells = [written_date(day) for day in state.pool.day[grid.positions]]
    elif row.label == PLACE:
        if subject.places:
            name = f"{PLACE} ({in_sentence(state.schema.label(subject.places[0]))})"
            own, *cells = _cells(subject, subject.places[0], grid.positions)
        cells = [_where(subject, at, cell, own) for at, cell in zip(grid.positions, cells, strict=True)]
    return {
        "label": row.label,
        "name": name,
        "fact": row.fact,
        "unit": state.schema.unit(row.fact) if row.fact else "",
        "rate": row.rate,
        "subject": own,
        "cells": cells,
        "amounts": row.amounts,
    }


def _cells(subject: Subject, fact: str, positions: list[int]) -> list[str]:
    """The subject's value and the sales'. Of a hash, all that is known is whether it is equal."""
    state, own = subject.state, subject.known[fact]
    if fact in state.pool.items:
        own = [item for item in own if item.lower() in state.pool.items[fact]]
    cells = state.sales.column(fact).gather(positions).to_list()
    return [
        "as given" if is_hashed(own) else written(state.schema, fact, own),
        *(
            ("the same" if cell == own else "another")
            if is_hashed(cell)
            else written(state.schema, fact, cell)
            for cell in cells
        ),
    ]


def _where(subject: Subject, position: int, place: str, own: str) -> str:
    """How near a sale is, and its place's name unless that is the subject's too."""
    shared = [
        level
        for level in ("building", "street")
        if level in subject.neighbours and subject.neighbours[level][position]
    ]
    km = subject.km[position]
    near = f"same {shared[0]}" if shared else "" if np.isnan(km) else written_distance(km)
    return ", ".join(filter(None, (near, "" if near and place == own else place)))


def _caution(comparables: list[dict[str, Any]]) -> str:
    if (least := min(each["gross"] for each in comparables)) < UNLIKE:
        return ""
    return (
        f" None is much like this home: even the closest needs adjustments of {least:.0%} of its price, so "
        "they are weak evidence."
    )


def _reconciliation(subject: Subject, grid: ComparisonGrid, indicated: float) -> str:
    """A gap has two causes: prices that strayed from the model, and what only the model sees."""
    pool, gap = subject.state.pool, indicated / subject.estimate - 1
    if abs(gap) < AGREES:
        return f"The comparables agree with the estimate to within {AGREES:.0%}."
    at, sold = grid.positions, subject.state.schema.price_kind == "sale"
    strayed = float(
        np.nan_to_num(np.dot(grid.weights, pool.price[at] - pool.expected[at]) / subject.estimate)
    )
    causes = []
    if strayed / gap > 0.3:
        causes.append(
            f"they {'sold for' if sold else 'ask'} about {max(abs(strayed), 0.01):.0%} "
            f"{'more' if strayed > 0 else 'less'} than the model expects of such homes"
        )
    if strayed / gap < 0.7:
        unseen = "this home's own earlier sale and " * bool(grid.earlier)
        partly = len(subject.known) < 0.8 * len(pool.importance)
        unseen += "the facts that were not given" if partly else "how the facts combine"
        causes.append(f"the estimate also weighs {unseen}, which the grid does not")
    return (
        f"The comparables indicate {abs(gap):.0%} {'more' if gap > 0 else 'less'} than the estimate, because "
        f"{', and '.join(causes)}. The estimate rests on all {len(pool.price):,} "
        f"{noun(subject.state.schema)}s, and the comparison on {len(at)}."
    )
