"""A column that sorts rows into groups, such as districts, for figures by group."""

from collections import Counter

import polars as pl

from homeworth.errors import HomeworthError
from homeworth.tables.values.cells import cell_counts
from homeworth.tables.values.kinds import training_levels
from homeworth.tables.values.spelling import level_key

MOST_GROUPS = 5000


def group_names(column: pl.Series) -> pl.Series:
    """Each group in its commonest spelling: `Old Town` and `OLD TOWN` are one district."""
    counts = Counter(dict(cell_counts(column).iter_rows()))
    if len(counts) > MOST_GROUPS:
        raise HomeworthError(
            "pricing.too_many_groups", column=column.name, count=len(counts), most=MOST_GROUPS
        )
    spelling = {level_key(name): name for name in training_levels(counts)}
    return column.replace({name: spelling[level_key(name)] for name in counts})
