"""The listings that stand out most."""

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
