"""The lines of an automatic model's statement, in the user's own column names."""

from datetime import date, timedelta

import numpy as np

from homeworth.model.engine import Line
from homeworth.model.ensemble.predictor import FACTS, Prediction, Predictor
from homeworth.model.features.encoding import PLACE
from homeworth.tables.rows import Rows

LONGEST_CELL = 40


def shown(cell: object) -> str:
    """A fact as a person would write it."""
    if cell is None:
        return "blank"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 10_000 else f"{cell:.6g}"
    text = " ".join((", ".join(cell) if isinstance(cell, list) else str(cell)).split())
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 3] + "..."


def fact_lines(
    predictor: Predictor, market: int, rows: Rows, out: Prediction, row: int
) -> tuple[float, list[Line]]:
    """A base, and the lines that lead from it to the row's estimate: in z-scores, the largest effects first.

    The blanks of facts that the row's market goes without belong to the base.
    """
    if out.basis[row] != FACTS:
        return out.table[row], [Line("Photos", out.photo[row])]
    encoder, base = predictor.encoder, predictor.stack.hedonic.levels[market]
    cells = rows.facts.row(row, named=True) if rows.facts.width else {}
    for name in encoder.dates:
        if cells[name] is not None:
            cells[name] = date(1970, 1, 1) + timedelta(days=cells[name])
    effects, missing, lines = out.effects[row], out.missing[row], []
    blank = np.array(
        [*(cells[name] is None for name in encoder.facts[:-1]), rows.about["lat"][int(row)] is None]
    )
    foreign = predictor.never_given(market) & blank & ~missing
    for fact in np.argsort(-np.abs(effects), kind="stable"):
        name = encoder.facts[fact]
        if not (missing[fact] or foreign[fact]):
            label = PLACE if fact == encoder.place else f"{name}: {shown(cells[name])}"
            lines.append(Line(label, effects[fact], name))
    interplay = out.table[row] - base - effects.sum() - out.nearby[row]
    return base + effects[foreign].sum(), [
        *lines,
        Line("Facts not given, as in similar listings", effects[missing].sum()),
        Line("Prices of similar listings nearby", out.nearby[row]),
        Line("How the facts combine", interplay * (abs(interplay) > 1e-12)),
        Line("Photos", out.photo[row]),
    ]
