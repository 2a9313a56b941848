"""Excel workbooks to rows of cells."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from typing import IO

import polars as pl

from homeworth.errors import HomeworthError
from homeworth.tables.formats import limits
from homeworth.tables.formats.panics import Panic, quiet_panics
from homeworth.tables.table import listed
from homeworth.tables.values.spelling import header_key

log = logging.getLogger(__name__)

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br=["\']([A-Z]{1,3})(\d{1,9})["\'][^<>]*(?<!/)>')
_UNNAMED_CELL = re.compile(rb"<(?:\w+:)?c(?:\s(?![^<>]*\br=)[^<>]*)?>")
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row\s[^<>]*?\br=["\'](\d{1,9})')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether a zip file is a workbook."""
    return any(name.startswith("xl/workbook.") or name == "content.xml" for name in archive.namelist())


def check_workbook(content: bytes, packed: int, name: str) -> None:
    """Refuse a workbook that is too big. A sheet is held as a full grid, so one far cell would be enough."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_parts(archive, packed, name)
    except HomeworthError:
        raise
    except (ValueError, RuntimeError) as error:  # how zipfile reports some kinds of damage
        raise zipfile.BadZipFile from error


def _check_parts(archive: zipfile.ZipFile, packed: int, name: str) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise HomeworthError(f"{name} is not a table that can be read. Save it as xlsx or CSV.")
    unpacked = sum(part.file_size for part in archive.infolist())
    limits.check_unpacked(unpacked, packed, name, limits.WORKBOOK_BYTES)
    for part in archive.namelist():
        with archive.open(part) as sheet:
            for height, width in _extents(sheet) if part.endswith(".xml") else ():
                limits.check_columns(width, name)
                if height * width > limits.WORKBOOK_CELLS:
                    raise HomeworthError(
                        f"A sheet of {name} spans more than the limit of {limits.WORKBOOK_CELLS:,} cells. "
                        "Save it as CSV, or delete stray cells far from the table."
                    )


def _extents(sheet: IO[bytes]) -> Iterator[tuple[int, int]]:
    """The height and width of the filled cells so far."""
    height = width = rows = 0
    tail = b""
    while fresh := sheet.read(2**22):
        block, tail = tail + fresh, fresh[-200:]
        if cells := _FILLED_CELL.findall(block):
            letters, numbers = map(set, zip(*cells, strict=True))
            height, width = max(height, *map(int, numbers)), max(width, *map(_position, letters))
        if _UNNAMED_CELL.search(block):  # its place follows from the row and the cells before it
            lines = re.split(rb"<(?:\w+:)?row\b", block)
            rows = max([rows, *map(int, _ROW_NUMBER.findall(block))]) + len(lines)
            height = max(height, rows)
            width = max(width, *(len(re.findall(rb"<(?:\w+:)?c[\s/>]", line)) for line in lines))
        yield height, width


def _position(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def sheet_rows(workbook: bytes, name: str, sheet: str | None) -> Iterator[list[str]]:
    """The rows of the named sheet, or else of the biggest."""
    import fastexcel

    try:
        with quiet_panics():
            reader = fastexcel.read_excel(workbook)
            titles = reader.sheet_names
            best = None
            for title in titles if sheet is None else [_sheet_named(sheet, titles, name)]:
                loaded = reader.load_sheet(title, header_row=None, dtypes="string")
                size = (loaded.visible == "visible" and loaded.height > 0, loaded.height * loaded.width)
                if best is None or size > best[0]:
                    best = (size, loaded)
            if best is None:
                return
            cells = best[1].to_polars()
    except (fastexcel.FastExcelError, Panic) as error:
        raise HomeworthError(
            f"Cannot read the workbook {name}: it is damaged or has a password. Save it again, or as CSV."
        ) from error
    if sheet is None and len(titles) > 1:
        log.info(
            "%s has the sheets %s. Reading %r; --sheet picks another.", name, listed(titles), best[1].name
        )
    limits.check_columns(cells.width, name)
    tidy = cells.select(pl.all().fill_null("").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    yield from map(list, tidy.iter_rows())


def _sheet_named(wanted: str, titles: list[str], name: str) -> str:
    for title in sorted(titles, key=lambda title: title != wanted):
        if header_key(title) == header_key(wanted):
            return title
    if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise HomeworthError(f"{name} has no sheet {wanted!r}. Its sheets are {listed(titles)}.")
