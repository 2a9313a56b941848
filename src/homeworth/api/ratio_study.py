"""`ratios`: the ratio study of anyone's estimates."""

from typing import Any

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.study.ratios import ratio_study
from homeworth.tables import Joins, Source, number_column, read_table, text_column

MOST_GROUPS = 5000


def ratios(
    table: Source,
    *,
    estimate: str | int = "estimate",
    price: str | int = "price",
    by: str | int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
) -> dict[str, Any]:
    """The median ratio, COD, PRD and PRB with intervals: overall, by price decile and by the column `by`.

    Rows without a positive price and estimate are counted in `left_out`. No other row is trimmed.
    """
    read = read_table(table, sheet=sheet, encoding=encoding, join=join)
    if read.find(estimate) == read.find(price):
        raise HomeworthError(f"--estimate and --price both name {read.find(price)!r}. Name two columns.")
    estimates, prices = (number_column(read, column).to_numpy() for column in (estimate, price))
    priced, estimated = (np.isfinite(values) & (values > 0) for values in (prices, estimates))
    kept = priced & estimated
    if not kept.any():
        raise HomeworthError(
            f"No row of {read.name} has a positive amount in both {read.find(estimate)!r} and "
            f"{read.find(price)!r}. Check --estimate and --price."
        )
    groups = None if by is None else check_groups(text_column(read, by).filter(kept).to_list(), read.find(by))
    counts = {"no price": int((~priced).sum()), "no estimate": int((priced & ~estimated).sum())}
    return ratio_study(estimates[kept], prices[kept], groups) | {
        "by": None if by is None else read.find(by),
        "left_out": {reason: count for reason, count in counts.items() if count},
    }


def check_groups(groups: list[str | None], column: str) -> list[str | None]:
    """Refuse a column that names rows and not groups of them."""
    if (count := len(set(groups))) > MOST_GROUPS:
        raise HomeworthError(
            f"{column!r} has {count:,} different values, and --by takes {MOST_GROUPS:,} at most. "
            "Name a column such as a district or a kind of home."
        )
    return groups
