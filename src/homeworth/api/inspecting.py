"""How tables are read, before any fit."""

from collections.abc import Sequence
from typing import Any

from homeworth.tables import ReadOptions, Source, read_sales, source_list


def inspect(tables: Source | Sequence[Source], **options: Any) -> dict[str, Any]:
    """Each column's kind and role, and the rows that a fit would set aside.

    `tables` is a path, a pandas or polars frame, or a list of those. The options are those of `fit` that bear
    on reading: price, date, id, label, ignore, use, keep, where, market, sheet and dayfirst.
    """
    return read_sales(source_list(tables), ReadOptions(**options)).summary()
