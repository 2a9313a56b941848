"""The lines of an automatic model's statement, in the user's own column names."""

from datetime import date, timedelta

import numpy as np

from homeworth.arrays import Floats
from homeworth.model.engine import INTERPLAY, Line
from homeworth.model.ensemble.prediction import FACTS, Prediction
from homeworth.model.ensemble.predictor import Predictor, Valuer
from homeworth.model.features.encoding import DAYS_A_YEAR, Features
from homeworth.money import iso_date
from homeworth.tables.rows import Rows

LONGEST_CELL = 40
PROBED = 8  # facts whose lines take in their interplay with the others
GOES_WITH = 0.15  # the correlation with the price from which a line of the other sign is a surprise


def shown(cell: object) -> str:
    """A fact as a person would write it."""
    if cell is None:
        return "blank"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 10_000 else f"{cell:.6g}"
    text = " ".join((", ".join(cell) if isinstance(cell, list) else str(cell)).split())
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 3] + "..."


class Statements:
    """Those of some rows, in z-scores."""

    def __init__(
        self, predictor: Predictor, inputs: Features, rows: Rows, out: Prediction, value: Valuer
    ) -> None:
        self.predictor, self.encoder, self.inputs, self.rows, self.out = (
            predictor,
            predictor.encoder,
            inputs,
            rows,
            out,
        )
        self.blank = self.encoder.blanks(inputs)
        self.scaled = predictor.stack.hedonic.basis.scaler(inputs.numbers)
        self.cells = rows.facts.to_dicts()
        self.effects = self._with_interplay(value)

    def _with_interplay(self, value: Valuer) -> Floats:
        """A main number's line is what the whole model makes of it, against a typical value. So all that a
        change of it does to the estimate shows on its own line."""
        count, out = len(self.encoder.numbers), self.out
        main = np.argsort(-self.predictor.effect_sizes[:count], kind="stable")[:PROBED]
        rows, which = np.nonzero(~(self.blank | out.missing)[:, main] & (out.basis == FACTS)[:, None])
        effects, facts, every = out.lines.copy(), main[which], np.arange(len(self.inputs))
        if not len(rows):
            return effects
        probes = self.inputs.take(np.concatenate([rows, every]))
        probes.numbers[np.arange(len(rows)), facts] = self.predictor.imputer.typical_numbers[facts]
        found = value(np.concatenate([rows, every]), probes)
        typical, own = found.value[: len(rows)], found.value[len(rows) :]
        probed = found.lines[np.arange(len(rows)), facts] + own[rows] - typical
        effects[rows, facts] = np.where(np.isnan(probed), effects[rows, facts], probed)
        return effects

    def lines(self, row: int) -> tuple[float, list[Line]]:
        """A base, and the lines that lead from it to the row's estimate, the largest effects first.

        The blanks of facts that the row's market goes without belong to the base.
        """
        encoder, out, market = self.encoder, self.out, self.inputs.market[row]
        if out.basis[row] != FACTS:
            return out.table[row], [Line("Photos", out.photo[row])]
        cells = dict(self.cells[row]) if self.cells else {}
        for name in encoder.dates:
            if cells[name] is not None:
                cells[name] = date(1970, 1, 1) + timedelta(days=cells[name])
        effects, missing, lines = self.effects[row], out.missing[row], []
        foreign = self.predictor.never_given(market) & self.blank[row] & ~missing
        base = self.predictor.stack.hedonic.levels[market] + effects[foreign].sum()
        for fact in np.argsort(-np.abs(effects), kind="stable"):
            if not (missing[fact] or foreign[fact]):
                name = encoder.facts[fact]
                label = (
                    f"{name}: {shown(cells[name])}{self._held(row, fact)}" if fact < encoder.address else name
                )
                placing = fact >= encoder.address or fact in encoder.code_owners
                lines.append(Line(label, effects[fact], name, placing))
        interplay = out.table[row] - base - sum(line.amount for line in lines) - out.nearby[row]
        return base, [
            *lines,
            Line("Prices of similar listings nearby", out.nearby[row]),
            Line(INTERPLAY, interplay * (abs(interplay) > 1e-12)),
            Line("Photos", out.photo[row]),
            *self._own_sale(row),
        ]

    def _held(self, row: int, fact: int) -> str:
        """Where more of a number usually goes with a higher price and here lowers it, or the reverse."""
        count = len(self.encoder.numbers)
        if fact >= count or self.blank[row, fact]:
            return ""
        correlations = self.predictor.imputer.correlations
        usual = correlations[fact, -1] * self.scaled[row, fact]
        if (
            abs(correlations[fact, -1]) < GOES_WITH
            or usual * self.effects[row, fact] >= 0
            or abs(self.scaled[row, fact]) < 0.3
        ):
            return ""
        given = ~(self.blank | self.out.missing)[row, :count] & (np.arange(count) != fact)
        through = (
            correlations[fact, :count] * correlations[:count, -1] * np.sign(correlations[fact, -1]) * given
        )
        held = self.encoder.numbers[through.argmax()] if through.max() > 0 else "other facts"
        return f" (for the same {held})"

    def _own_sale(self, row: int) -> list[Line]:
        if self.out.sale[row] < 0 or not self.predictor.earlier_sales:
            return []
        day = iso_date(round(self.predictor.earlier_sales.years[self.out.sale[row]] * DAYS_A_YEAR))
        return [Line(f"Its own sale of {day}", self.out.resale[row])]


def scaled_lines(lines: list[Line], factor: float) -> list[Line]:
    """The lines that are not zero, times a factor."""
    return [line.times(factor) for line in lines if line.amount]
