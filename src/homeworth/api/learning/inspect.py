"""How tables are read, before any fit."""

from dataclasses import replace

from homeworth import outputs
from homeworth.api.calls import takes
from homeworth.api.results import Inspection
from homeworth.errors import HomeworthError
from homeworth.notices import Notice
from homeworth.options import calls
from homeworth.tables import Reading, ReadOptions, Source, read_sales, source_list
from homeworth.tables.overrides.saving import columns_text


@takes(calls.Inspect)
def inspect(call: calls.Inspect) -> Inspection:
    """Show how tables are read: each column's kind and role, and the rows that a fit would set aside.

    Returns
    -------
    Inspection
        What `homeworth inspect --json` prints.
    """
    sources, options = source_list(call.tables), ReadOptions.of(call)
    if call.save_columns is None:
        return Inspection(read_sales(sources, options).summary())
    with outputs.COLUMNS.writing(call.save_columns, force=call.force) as path:
        reading = _reading_to_edit(sources, options)
        path.write_text(columns_text(reading), encoding="utf-8")
    return Inspection(reading.summary())


def _reading_to_edit(sources: list[Source], options: ReadOptions) -> Reading:
    """A table whose price is unclear is the one that most needs a columns file."""
    try:
        return read_sales(sources, options)
    except HomeworthError:
        reading = read_sales(sources, replace(options, price_required=False))
        return replace(reading, notes=[*reading.notes, Notice("learning.unclear_price")])
