"""How tables are read, before any fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from homeworth.api.sources import paths_of, read_options
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.tables import Reading, ReadOptions, Source, read_sales, source_list
from homeworth.tables.overrides import saving


def inspect(
    tables: Source | Sequence[Source],
    *,
    save_columns: PathLike | None = None,
    force: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Each column's kind and role, and the rows that a fit would set aside.

    `tables` is a path, a pandas or polars frame, or a list of those. The options are those of `fit` that bear
    on reading: price, date, id, label, ignore, use, keep, where, market, sheet, encoding, join, columns and
    dayfirst. `save_columns` writes a columns file to edit, and `force` lets it replace an edited one.
    """
    sources, given = source_list(tables), read_options(**options)
    if save_columns is None:
        return read_sales(sources, given).summary()
    saving.check_columns_output(save_columns, paths_of(sources, given.join), force)
    reading = _reading_to_edit(sources, given)
    saving.save_columns(reading, save_columns)
    return reading.summary()


def _reading_to_edit(sources: list[Source], options: ReadOptions) -> Reading:
    """A table whose price is unclear is the one that most needs a columns file."""
    try:
        return read_sales(sources, options)
    except HomeworthError:
        reading = read_sales(sources, replace(options, price_required=False))
        advice = 'The price is unclear. In the columns file, give its column role = "price".'
        return replace(reading, notes=[*reading.notes, advice])
