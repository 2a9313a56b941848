"""Which files a table may be written over: none but an empty one or an earlier output."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from homeworth.errors import HomeworthError
from homeworth.files import PathLike, check_output
from homeworth.tables.formats.sources import first_headers
from homeworth.tables.formats.writing import check_format
from homeworth.tables.table import listed

ANSWERS = ("estimate", "low", "high")
_ADVICE = "Choose another name, or give --force to replace it."


def check_table_output(
    output: PathLike,
    inputs: Iterable[PathLike | None] = (),
    *,
    force: bool = False,
    columns: Sequence[str] = ANSWERS,
    sheets: Sequence[str] = (),
) -> Path:
    """Refuse, before any work is done, to write a table where that would lose something.

    `columns` are some that the command always writes, by which its earlier output is known. A command that
    lays out its own workbook names its `sheets`, and is known by those.
    """
    path = check_output(output, () if force else inputs, advice=_ADVICE)
    check_format(path)
    if force or not path.is_file() or not path.stat().st_size:
        return path
    titles = _sheet_titles(path)
    if titles and set(titles) <= set(sheets):
        return path
    if len(titles) > 1:
        raise HomeworthError(f"{path} has the sheets {listed(titles)}, which would be lost. {_ADVICE}")
    try:
        headers = set(first_headers(path))
    except HomeworthError as error:
        raise HomeworthError(f"{path} exists, and is no table that homeworth wrote. {_ADVICE}") from error
    if headers and not (headers >= set(columns) or headers >= set(ANSWERS)):
        raise HomeworthError(
            f"{path} is a table that homeworth did not write: it lacks "
            f"{listed([name for name in columns if name not in headers])}. {_ADVICE}"
        )
    return path


def _sheet_titles(path: Path) -> list[str]:
    """Every sheet of a workbook, hidden ones and charts included. Another kind of file has none."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("xl/workbook.xml") as part:
            book = ElementTree.fromstring(part.read(2**24))
    except (zipfile.BadZipFile, KeyError, OSError, ElementTree.ParseError):
        return []
    return [sheet.get("name", "") for sheet in book.iterfind(".//{*}sheet")]
