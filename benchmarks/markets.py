"""A folder of markets: each has train.csv.gz, test.csv.gz, and market.json naming the price column."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from homeworth.study.errors import error_figures, range_figures
from homeworth.tables import number_column, read_table


@dataclass(frozen=True)
class Market:
    """A market's files."""

    folder: Path

    @property
    def price(self) -> str:
        """The price column."""
        return json.loads((self.folder / "market.json").read_text())["price"]

    def rows(self, part: str) -> pl.DataFrame:
        """The rows of `train` or `test` that have a positive price, as typed."""
        table = read_table(self.folder / f"{part}.csv.gz")
        return table.cells.filter(number_column(table, self.price) > 0)

    def prices(self, rows: pl.DataFrame) -> np.ndarray:
        """The prices of some of its rows."""
        return number_column(read_table(rows), self.price).to_numpy()

    def ids_and_prices(self, part: str) -> pl.DataFrame:
        """The rows of `train` or `test` without their facts."""
        rows = self.rows(part)
        return rows[rows.columns[0], self.price]

    def median_error(self, known: pl.DataFrame, prices: np.ndarray) -> float:
        """The baseline: the `log_mae` of guessing the known rows' median for each of these prices."""
        return float(np.abs(np.log(np.median(self.prices(known)) / prices)).mean())


def score(answers: pl.DataFrame, prices: np.ndarray) -> dict[str, float]:
    """A declined row is scored at the median estimate."""
    middle = answers["estimate"].median()
    estimate, low, high = (answers[name].fill_null(middle).to_numpy() for name in ("estimate", "low", "high"))
    figures = error_figures(estimate, prices) | range_figures(estimate, low, high, prices)
    return {name: round(value, 4) for name, value in figures.items()} | {
        "declined": answers["estimate"].null_count()
    }
