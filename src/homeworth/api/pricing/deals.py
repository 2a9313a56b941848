"""`deals`: which listings are priced under or over what they are worth."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from homeworth.model.pricing.query import (
    PredictOptions,
    announce,
    estimate,
    read_rows,
    tables_of,
    undated_among_dated,
    with_photos,
)
from homeworth.model.pricing.estimate import answers, like_input
from homeworth.api.results import Shown
from homeworth.arrays import Floats, Ints
from homeworth.errors import HomeworthError
from homeworth.model.deals import doubt, judge, reasons
from homeworth.model.engine import Query
from homeworth.model.state import ModelState
from homeworth.model.uncertainty.conformal import check_level
from homeworth.report.summaries.deals import flagged_lines
from homeworth.report.views import View, paragraphs
from homeworth.tables import Rows, Schema, Table, number_column, with_answers
from homeworth.workers import even_parts, spread

AT_ONCE = 50_000
VERDICTS = ("under", "fair", "over", "check")
UNDATED = "No date among dated sales, so the price may be old. --as-of judges it as a current one."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Deals(Shown):
    """A table's rows in their own order, their ranking, and the counts of their verdicts as `summary`."""

    cells: pl.DataFrame
    answers: pl.DataFrame
    about: pl.DataFrame  # id, label and price
    order: Ints  # best deal first, then the prices to check, then the rows without a verdict
    summary: dict[str, Any]

    def view(self) -> View:
        flagged = flagged_lines(self.about.hstack(self.answers)[self.order], self.summary["currency"])
        return paragraphs([*describe(self.summary), *flagged])

    def ranked(self, source: Any = None) -> Any:
        """Every row with its answers, best deal first: in pandas if the source was."""
        frame = like_input(source, with_answers(self.cells, self.answers))
        return frame[self.order] if isinstance(frame, pl.DataFrame) else frame.iloc[self.order]


def find_deals(state: ModelState, source: Any, asking: PredictOptions, level: float) -> Deals:
    """Judge every row's price against an estimate that did not see it."""
    check_level(level)
    tables, asking = tables_of(state, source, asking, whole=True)
    table = next(tables)
    if asking.price is None:
        asking = replace(asking, price=state.schema.offered(table))
    query = read_rows(state, table, asking)
    header, price = _prices(state, table, query, asking)
    announce(state, table, query, asking)
    query = replace(query, rows=_blind(query.rows, state.schema, table, header))
    if state.borrowed and query.borrowed:
        query = replace(query, borrowed=_blind(query.borrowed, state.borrowed, table, header))
    query = replace(with_photos(state, query, asking), judging=True)
    undated = undated_among_dated(state, query, asking) & ~np.isnan(price)
    parts = even_parts(np.arange(len(query)), AT_ONCE)
    work = partial(_judge, state, query, np.where(undated, np.nan, price), level)
    judged = pl.concat(spread(work, parts, threads=None))
    why = pl.when(pl.Series(undated)).then(pl.lit(UNDATED)).otherwise("reasons")
    judged = judged.with_columns(reasons=why, table_row=query.rows.about["row"])
    tier = pl.col("verdict").replace_strict({"check": 1, None: 2}, default=0)
    keys = judged.select(pl.col("gap_score").fill_null(-np.inf), tier)
    order = np.lexsort([key.to_numpy() for key in keys])
    summary = {
        "price": header,
        "price_kind": state.schema.price_kind,
        "currency": "" if state.market_names else state.currency,
        "level": level,
        **count_verdicts(judged["verdict"], level),
    }
    about = query.rows.about.select("id", "label", price=pl.Series(price, nan_to_null=True))
    return Deals(table.cells, judged, about, order, summary)


def count_verdicts(verdicts: pl.Series, level: float) -> dict[str, Any]:
    """The summary's `counts`, and how many flags would come `by_chance`."""
    counts = {word: int((verdicts == word).sum()) for word in VERDICTS}
    return {
        "counts": counts | {"no verdict": verdicts.null_count()},
        "by_chance": round((1 - level) * sum(counts.values()), 1),
    }


def _prices(state: ModelState, table: Table, query: Query, asking: PredictOptions) -> tuple[str, Floats]:
    """The price column and its values. A price of zero is kept, since it is a mistake to point out."""
    trained, price = state.schema.column("price") or "price", query.rows.numbers("price").copy()
    header = state.schema.matched(table).get(trained) if asking.price is None else table.find(asking.price)
    header = header or table.lookup(trained)
    if header is None or np.isnan(price).all():
        raise HomeworthError(
            f"{table.name} has no prices to judge in a column {header or trained!r}. Name the column with "
            "--price, or use `predict` for rows without one."
        )
    if np.isnan(price).any():
        try:
            typed = number_column(table, header).to_numpy()
        except HomeworthError:  # mostly words, such as "on request"
            return header, price
        price = np.where(np.isnan(price) & (typed <= 0), typed, price)
    return header, price


def _blind(rows: Rows, schema: Schema, table: Table, header: str) -> Rows:
    """Hide the facts that are read from the judged column, such as the list price in a model of sales."""
    matched = schema.matched(table)
    hidden = [name for name in schema.facts if matched.get(schema.source(name)) == header]
    if not hidden:
        return rows
    log.info("The model learned from %r too; here it is hidden from the estimates.", header)
    facts = rows.facts.with_columns(rows.facts[name].clear(len(rows)) for name in hidden)
    return Rows(facts, rows.unknown.with_columns(pl.lit(True).alias(name) for name in hidden), rows.about)


def _judge(state: ModelState, query: Query, prices: Floats, level: float, rows: Ints) -> pl.DataFrame:
    query, price = query.take(rows), prices[rows]
    found = answers(estimate(state, query), level)
    worth, low, high = (found[name].to_numpy() for name in ("estimate", "low", "high"))
    verdicts = judge(price, worth, low, high, level)
    why = np.where(np.isnan(price), "No price to judge.", "").astype(object)
    for row in (verdicts["verdict"] == "check").arg_true():
        why[row] = doubt(price[row], worth[row], low[row], high[row])
    flagged = verdicts["verdict"].is_in(["under", "over"]).arg_true().to_numpy()
    if len(flagged):
        sides, currency = np.sign(worth - price)[flagged], "" if state.market_names else state.currency
        why[flagged] = reasons(
            state.engine.statements(query.take(flagged), sides), sides, worth[flagged], currency
        )
    return found.hstack(verdicts).with_columns(reasons=pl.Series(why.tolist(), dtype=pl.String))


def describe(summary: dict[str, Any]) -> list[str]:
    """The counts of the verdicts in words, beside what chance alone would give."""
    counts, level = summary["counts"], summary["level"]
    sentences = [
        f"Outside their {100 * level:g}% range: {counts['under']:,} under and {counts['over']:,} over, "
        f"of {sum(counts[word] for word in VERDICTS):,} judged. Chance alone would flag about "
        f"{summary['by_chance']:,.0f}: a flag is a reason to look, not a proof."
    ]
    if counts["check"]:
        sentences.append(f"Set apart to check, for a price that looks like a mistake: {counts['check']:,}.")
    if counts["no verdict"]:
        sentences.append(f"No verdict, for want of a price, a date or an estimate: {counts['no verdict']:,}.")
    if summary["price_kind"] != "sale":
        sentences.append(
            "The model learned from asking prices, so it estimates what others ask, not what is paid."
        )
    return sentences


def deals(state: ModelState, source: Any, asking: PredictOptions, level: float) -> Any:
    """The ranked rows. The summary is logged."""
    found = find_deals(state, source, asking, level)
    log.info("%s", " ".join(describe(found.summary)))
    return found.ranked(source)
