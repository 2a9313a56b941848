"""The listings that stand out most."""

from typing import Any

import polars as pl

from homeworth.money import money
from homeworth.report.views import Grid, Lines

SHOWN = {"under": 10, "over": 5, "check": 5}


TITLES = {"under": "Furthest under", "over": "Furthest over", "check": "To check"}


def flagged_lines(ranked: pl.DataFrame, currency: str) -> Lines:
    """`ranked` has each row's id, label, price and answers, best deal first."""
    for verdict, most in SHOWN.items():
        rows = ranked.filter(verdict=verdict)
        rows = (rows.reverse() if verdict == "over" else rows).head(most)
        if rows.height:
            cells = [
                (
                    row["label"] or row["id"] or "",
                    row["table_row"],
                    *(money(row[name], currency, row["estimate"]) for name in ("price", "estimate")),
                    f"{row['gap']:+,.0%}",
                    row["reasons"],
                )
                for row in rows.iter_rows(named=True)
            ]
            yield Grid([TITLES[verdict], "Row", "Price", "Estimate", "Gap", "Why"], cells, " rrrr")


def verdict_lines(summary: dict[str, Any]) -> list[str]:
    """The counts of the verdicts in words, beside what chance alone would give."""
    counts, level = summary["counts"], summary["level"]
    sentences = [
        f"Outside their {100 * level:g}% range: {counts['under']:,} under and {counts['over']:,} over, "
        f"of {sum(counts.values()) - counts['no verdict']:,} judged. Chance alone would flag about "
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
