"""A roll's totals and changes, overall and for each district or kind of property."""

from typing import Any

import polars as pl

from homeworth.study.ratios import BLANK, members

_COMPARED = pl.col("change").is_not_null()
_FIGURES = {
    "parcels": pl.len(),
    "valued": pl.count("value"),
    "total": pl.sum("value"),
    "median": pl.median("value"),
    "land": pl.when(pl.count("land") == pl.count("value")).then(pl.sum("land")),
    # The two totals are of the same parcels, so that a parcel without one of the values moves nothing.
    "compared": _COMPARED.sum(),
    "previous_total": pl.col("previous").filter(_COMPARED).sum(),
    "change": (
        pl.col("value").filter(_COMPARED).sum() / pl.col("previous").filter(_COMPARED).sum() - 1
    ).fill_nan(None),
    "median_change": pl.median("change"),
    "to_review": pl.col("review").filter(pl.col("value").is_not_null()).count(),
}


def totals(parcels: pl.DataFrame) -> dict[str, Any]:
    """The figures of all the parcels."""
    return parcels.select(**_FIGURES).row(0, named=True)


def totals_by(parcels: pl.DataFrame, column: str) -> list[dict[str, Any]]:
    """The figures of each `group`, in the order in which a person would list them."""
    groups = parcels.group_by(group=pl.col(column).fill_null(BLANK)).agg(**_FIGURES).to_dicts()
    return [groups[rows[0]] for rows in members([each["group"] for each in groups]).values()]
