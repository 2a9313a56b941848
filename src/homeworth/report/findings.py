"""What the report says about scored rows, as plain data."""

from typing import Any

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.model.deals import looks_mistaken
from homeworth.model.explain.statement import shown
from homeworth.money import iso_date
from homeworth.report.words import compact, counted
from homeworth.study.errors import beats_nothing, error_figures, range_figures
from homeworth.study.ratios import ENOUGH, FEWEST, bands, members

MOST_PERIODS = 18
WORST = 10
ADVICE = (
    (0.08, "That is close enough for a first valuation."),
    (0.15, "That makes a good guide, to be checked against the comparables."),
    (0.30, "That makes a rough guide: go by the range, not by the estimate alone."),
    (np.inf, "That can sort cheap from dear, but it cannot set a price."),
)
_FORCED = {
    "leak": (
        "gives the price away",
        "Nothing unsold has it, so these figures say nothing of real use. Learn again without it.",
    ),
    "opinion": (
        "is somebody's opinion of the price",
        "These figures hold only where you have that opinion too, and the estimates will echo it.",
    ),
}


def trust(about: pl.DataFrame, figures: dict[str, Any], reading: dict[str, Any]) -> dict[str, Any]:
    """How far to trust the model, in a headline and a few sentences. `reading` is of its training table."""
    misses = (about["estimate"] / about["price"] - 1).abs().to_numpy()
    typical, rare = figures["mdape"], float(np.quantile(misses, 0.9))
    level, held, rows = figures["level"], figures["coverage"], figures["rows"]
    advice = next(text for limit, text in ADVICE if typical < limit)
    useful = not beats_nothing(figures["log_mae"], figures["baseline"]["log_mae"])
    if given_away := [
        _given_away(column) for column in reading.get("forced", []) if column["role"] in _FORCED
    ]:
        advice = "Expect larger misses for anything that has no price yet."
    elif not useful:
        advice = "That is little or no better than guessing the median price, so do not rely on it."
    if rows < ENOUGH:
        advice = f"With only {counted(rows, 'price')} to go by, that is a first impression and no more."
    luck = max(2 * np.sqrt(level * (1 - level) / rows), 0.03)
    ranges = "about as they should"
    if abs(held - level) > luck:
        little = "a little " if abs(held - level) < 0.08 else ""
        ranges = f"so they are {little}too {'narrow' if held < level else 'wide'} here"
    headline = f"Expect an estimate to miss the price by about {_share(typical)}"
    return {
        "headline": headline + (f", and one time in ten by more than {_share(rare)}." if rows >= 10 else "."),
        "advice": advice,
        "given_away": given_away,
        "useful": useful,
        "good": useful and not given_away and rows >= ENOUGH and typical < ADVICE[1][0],
        "ranges": f"The {100 * level:g}% ranges held {held:.0%} of the prices, {ranges}.",
        "within_10": float((misses <= 0.1).mean()),
    }


def _given_away(column: dict[str, str]) -> tuple[str, str]:
    """A lead and its reason, for a column that was learned from only because the user insisted."""
    lead, reason = _FORCED[column["role"]]
    return (
        f"“{column['name']}” {lead}.",
        f"It {column['why']}, and was used because you asked for it. {reason}",
    )


def _share(share: float) -> str:
    return f"{share:.1%}" if share < 0.02 else f"{share:,.0%}"


def breakdown(about: pl.DataFrame, parts: dict[str, Ints]) -> list[dict[str, Any]]:
    """Error, lean and coverage in each part. One with too few rows has only its count."""
    columns = [about[name].to_numpy() for name in ("estimate", "low", "high", "price")]
    found = []
    for name, rows in parts.items():
        estimate, low, high, price = (column[rows] for column in columns)
        entry = {"name": name, "rows": len(rows), "mdape": None, "lean": None, "coverage": None}
        if len(rows) >= FEWEST:
            entry |= {
                "mdape": error_figures(estimate, price)["mdape"],
                "lean": float(np.median(estimate / price) - 1),
                "coverage": range_figures(estimate, low, high, price)["coverage"],
            }
        found.append(entry)
    return found


def price_bands(estimate: Floats, currency: str) -> dict[str, Ints]:
    """Bands of the estimate. Bands of the price would sort the lucky sales from the unlucky."""
    parts: dict[str, Ints] = {}
    for rows in bands(estimate, int(np.clip(len(estimate) // 20, 1, 5))).values():
        name = " to ".join(compact(end, currency) for end in (estimate[rows].min(), estimate[rows].max()))
        parts[name] = np.concatenate([parts.get(name, rows[:0]), rows])
    return parts


def periods(about: pl.DataFrame) -> tuple[str, dict[str, Ints]]:
    """Month, quarter or year, whichever first gives a short table of enough rows, and the rows of each."""
    day = pl.col("date").round().cast(pl.Int32).cast(pl.Date)
    names = {
        "month": day.dt.strftime("%Y-%m"),
        "quarter": pl.format("{} Q{}", day.dt.year(), day.dt.quarter()),
        "year": day.dt.strftime("%Y"),
    }
    columns, most = about.select(**names), min(MOST_PERIODS, max(about.height // FEWEST, 1))
    unit = next((name for name in names if columns[name].n_unique() <= most), "year")
    return unit, members(columns[unit].to_list()) if about["date"].count() else {}


def worst_misses(
    about: pl.DataFrame, facts: pl.DataFrame, names: list[str], level: float
) -> list[dict[str, Any]]:
    """The rows furthest from their price, with the facts named."""
    price, estimate, low, high = (about[name].to_numpy() for name in ("price", "estimate", "low", "high"))
    mistaken = looks_mistaken(price, estimate, low, high, level)
    found = []
    for row in np.argsort(-np.abs(np.log(estimate / price)), kind="stable")[:WORST].tolist():
        own = about.row(row, named=True)
        found.append(
            {name: own[name] for name in ("file", "row", "market", "price", "estimate")}
            | {
                "name": own["label"] or own["id"] or "",
                "date": iso_date(own["date"]),
                "miss": float(estimate[row] / price[row] - 1),
                "mistaken": bool(mistaken[row]),
                "facts": [
                    f"{name}: {shown(facts[name][row])}" for name in names if facts[name][row] is not None
                ],
            }
        )
    return found


def unused_columns(reading: dict[str, Any]) -> list[dict[str, Any]]:
    """The training table's columns that play no part, gathered by reason."""
    used = ("feature", "price", "date", "latitude", "longitude", "market", "id", "label", "host", "photos")
    reasons: dict[str, list[str]] = {}
    for column in reading.get("columns", []):
        if column["role"] not in used:
            reasons.setdefault(column["why"], []).append(column["name"])
    return [{"why": why, "columns": names} for why, names in reasons.items()]
