"""Parquet files to tables, a piece at a time."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from homeworth.tables.formats import limits, records
from homeworth.tables.formats.panics import refusing_damage
from homeworth.tables.table import Table

_ROWS = 100_000
_ERRORS = (pl.exceptions.PolarsError, ValueError, OverflowError)


def parquet_pieces(source: Path | bytes, packed: int, name: str) -> Iterator[Table]:
    """At least one piece. A file that is damaged anywhere is refused when that part is reached."""
    with refusing_damage("formats.damaged", name, *_ERRORS):
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        height, width = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
    limits.check_columns(width, name)
    limits.check_unpacked(4 * height * width, packed, name)
    for offset in range(0, max(height, 1), _ROWS):
        with refusing_damage("formats.damaged", name, *_ERRORS):
            frame = scan.slice(offset, _ROWS).collect()
            for column in frame.iter_columns():
                if column.dtype in (pl.Date, pl.Datetime) and not _in_calendar(column):
                    raise OverflowError
                if column.dtype.is_temporal():  # any other value out of range fails now, and not in later use
                    column.min(), column.max()
        yield records.from_frame(frame, name)


def _in_calendar(dates: pl.Series) -> bool:
    """Asked by year, since polars panics where it turns a date beyond the calendar into Python's."""
    return dates.dt.year().is_between(1, 9999).sum() == dates.count()
