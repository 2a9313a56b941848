"""How tables are read, before any fit."""

from collections.abc import Sequence
from dataclasses import replace

from homeworth.api.calls import fields_of, public
from homeworth.api.glossary import Column, ColumnList
from homeworth.api.results import Inspection
from homeworth.api.sources import paths_of, read_options
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.notices import Notice
from homeworth.tables import Columns, Joins, Reading, ReadOptions, Source, Where, read_sales, source_list
from homeworth.tables.overrides import saving


@public
def inspect(
    tables: Source | Sequence[Source],
    *,
    price: Column | None = None,
    date: Column | None = None,
    id: Column | None = None,
    label: Column | None = None,
    ignore: ColumnList | None = None,
    use: ColumnList | None = None,
    keep: str | Sequence[str] | None = None,
    where: Where | None = None,
    market: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    columns: Columns | None = None,
    dayfirst: bool | None = None,
    save_columns: PathLike | None = None,
    force: bool = False,
) -> Inspection:
    """Show how tables are read: each column's kind and role, and the rows that a fit would set aside.

    Parameters
    ----------
    market : str or int
        The column that names each row's market, or `"file"` for one market a table.
    save_columns : path
        Write a columns file here, to edit and to give to `fit`.
    force
        Replace a columns file that has been edited.

    Returns
    -------
    Inspection
        What `homeworth inspect --json` prints.
    """
    given, sources = read_options(**fields_of(ReadOptions, locals())), source_list(tables)
    if save_columns is None:
        return Inspection(read_sales(sources, given).summary())
    saving.check_columns_output(save_columns, paths_of(sources, given.join), force)
    reading = _reading_to_edit(sources, given)
    saving.save_columns(reading, save_columns)
    return Inspection(reading.summary())


def _reading_to_edit(sources: list[Source], options: ReadOptions) -> Reading:
    """A table whose price is unclear is the one that most needs a columns file."""
    try:
        return read_sales(sources, options)
    except HomeworthError:
        reading = read_sales(sources, replace(options, price_required=False))
        advice = 'The price is unclear. In the columns file, give its column role = "price".'
        return replace(reading, notes=[*reading.notes, Notice(advice)])
