"""`evaluate`: errors on rows with known prices, beside those of guessing the median."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.asking import Asking, ask, estimate, market_names
from homeworth.arrays import Floats, Ints
from homeworth.errors import HomeworthError
from homeworth.model.core import Core
from homeworth.model.engine import Estimates
from homeworth.study.errors import error_figures, range_figures


@dataclass(frozen=True)
class Scored:
    """Rows with both a price and an estimate that did not see it."""

    about: (
        pl.DataFrame
    )  # file, row, id, label, price, date, lat, lon, market, then estimate, low, high, baseline
    facts: pl.DataFrame
    method: str
    level: float
    left_out: dict[str, int]  # reason: rows that could not be scored
    recognised: int  # rows that the model had learned from
    variants: dict[str, Floats]  # estimates by parts of the model


def held_out(core: Core, level: float) -> Scored:
    """The rows that the fit held out."""
    if core.trial is None:
        raise HomeworthError(
            "This model was adapted without priced rows, so it has no figures of its own. Give a table."
        )
    trial, sales = core.trial, core.sales
    about = _with_estimates(
        sales.about[trial.rows].drop("group", "photos"), trial.estimates, trial.baseline, level
    )
    facts = sales.facts[trial.rows] if sales.facts.width else sales.facts
    variants = {name: np.exp(log) for name, log in trial.variants.items()}
    return _complete(Scored(about, facts, trial.method, level, {}, 0, variants))


def score_table(core: Core, source: Any, asking: Asking, level: float) -> Scored:
    """Every row of a table that has a positive price. The others are counted."""
    table, query = ask(core, source, asking)
    if not query.rows.about["price"].count():
        name = asking.price or core.schema.column("price")
        raise HomeworthError(
            f"{table.name} has no prices in a column {name!r}. Name the column with --price."
        )
    found, markets = estimate(core, query), market_names(core, query)
    medians = dict(core.sales.about.group_by("market").agg(pl.col("price").median()).iter_rows())
    overall = core.sales.about["price"].median() or query.rows.about["price"].median()
    baseline = np.array([medians.get(market, overall) for market in markets], float)
    about = query.rows.about.drop("host", "home", "photos", "note").with_columns(
        market=pl.Series(markets, dtype=pl.String)
    )
    recognised = int((found.twin >= 0).sum())
    about = _with_estimates(about, found, baseline, level)
    return _complete(Scored(about, query.rows.facts, f"rows of {table.name}", level, {}, recognised, {}))


def _with_estimates(about: pl.DataFrame, found: Estimates, baseline: Floats, level: float) -> pl.DataFrame:
    low, high = found.bounds(level)
    columns = {"estimate": np.exp(found.log), "low": low, "high": high, "baseline": baseline}
    return about.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())


def _complete(scored: Scored) -> Scored:
    """Keep the rows that have a price and an estimate, and count the others."""
    unpriced = scored.about["price"].is_null().to_numpy()
    declined = scored.about["estimate"].is_null().to_numpy() & ~unpriced
    rows: Ints = np.flatnonzero(~unpriced & ~declined)
    if not len(rows):
        raise HomeworthError(
            "No row with a price got an estimate. `predict` gives the reason for each in its note."
        )
    counts = {"no price": int(unpriced.sum()), "no estimate": int(declined.sum())}
    return Scored(
        scored.about[rows],
        scored.facts[rows] if scored.facts.width else scored.facts,
        scored.method,
        scored.level,
        {reason: count for reason, count in counts.items() if count},
        scored.recognised,
        {name: values[rows] for name, values in scored.variants.items()},
    )


def _figures(about: pl.DataFrame) -> dict[str, Any]:
    price, estimate, low, high, baseline = (
        about[name].to_numpy() for name in ("price", "estimate", "low", "high", "baseline")
    )
    return {
        "rows": about.height,
        **error_figures(estimate, price),
        **range_figures(estimate, low, high, price),
        "baseline": error_figures(baseline, price),
    }


def figures(core: Core, scored: Scored) -> dict[str, Any]:
    """What `evaluate --json` prints."""
    about, price = scored.about, scored.about["price"].to_numpy()
    result = _figures(about) | {
        "level": scored.level,
        "method": scored.method,
        "left_out": scored.left_out,
        "recognised": scored.recognised,
        "currency": core.currency,
        "price_kind": core.schema.price_kind,
        "parts": {name: error_figures(values, price) for name, values in scored.variants.items()},
    }
    if core.market_names:
        result["markets"] = {
            name: _figures(rows)
            for (name,), rows in about.sort("market").group_by("market", maintain_order=True)
        }
    if "without_photos" in scored.variants:
        gains = np.abs(np.log(scored.variants["without_photos"] / price)) - np.abs(
            np.log(about["estimate"].to_numpy() / price)
        )
        clear = gains.mean() > 1.645 * gains.std() / np.sqrt(len(gains))
        gain = gains.mean() / result["parts"]["without_photos"]["log_mae"]
        result["photos"] = {"gain": float(gain), "helped": bool(clear and gain > 0.005)}
    return result
