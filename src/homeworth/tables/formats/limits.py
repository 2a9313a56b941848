"""The sizes past which a file is refused instead of filling the memory."""

from homeworth.errors import HomeworthError
from homeworth.notices import Notice

COLUMNS = 2_000
CELL_CHARACTERS = 131_072
LINE_CHARACTERS = 4_000_000
JSON_CHARACTERS = 100_000_000  # of one JSON value; JSON lines have no such limit
WORKBOOK_BYTES = 400 * 2**20  # unpacked
WORKBOOK_CELLS = 10_000_000  # rows times columns of a sheet, empty cells included
UNPACKED_BYTES = 16 * 2**30
# Real tables pack 3 to 20 times. Small files may pack better, since they cannot fill the memory.
PACKING = 100
SMALL_BYTES = 32 * 2**20


def check_columns(count: int, name: str) -> None:
    """Refuse a table that is too wide."""
    if count > COLUMNS:
        raise HomeworthError("formats.wide", file=name, columns=count, most=COLUMNS)


def check_unpacked(unpacked: int, packed: int, name: str, limit: int = UNPACKED_BYTES) -> None:
    """Refuse an archive that unpacks to too much, or to far more than a table of its size would."""
    allowed = min(limit, max(SMALL_BYTES, PACKING * packed))
    if unpacked > allowed:
        raise HomeworthError("formats.large_unpacked", file=name, megabytes=allowed // 2**20)


def long_cell(place: Notice) -> HomeworthError:
    """The refusal of a cell that is too long."""
    return HomeworthError("formats.long_cell", place=place, most=CELL_CHARACTERS)
