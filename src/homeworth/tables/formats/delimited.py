"""Text with separators to rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from homeworth.errors import HomeworthError
from homeworth.tables.formats import limits
from homeworth.tables.values.amounts import read_amount

_SEPARATORS = "\t|;,"  # on a tie the earlier wins, as it is less likely to stand inside a cell
_RARE_SEPARATORS = "^~\x1f\x01: "
_SAMPLE_LINES = 200


def lines_of(text: IO[str], name: str) -> Iterator[str]:
    """The lines of a file, refusing one that would fill the memory."""
    while line := text.readline(limits.LINE_CHARACTERS):
        if len(line) == limits.LINE_CHARACTERS:
            raise HomeworthError(
                f"{name} has a line longer than the limit of {limits.LINE_CHARACTERS:,} characters. "
                "Give a table with one listing on each line."
            )
        yield line.replace("\0", "").rstrip("\x1a")  # the padding and end mark of old exports


def _widths(lines: list[str], separator: str) -> list[int]:
    widths = []
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t"):
            widths += [len(row)] if row else []
    except csv.Error:
        pass
    return widths


def _separator(lines: list[str]) -> tuple[str, int]:
    """The separator that gives most rows one width, and that width."""
    texts = [text for line in lines if (text := line.strip())]
    amounts = [read_amount(text, money=True) for text in texts[1:]]
    if amounts and sum(amount is not None for amount in amounts) >= 0.9 * len(amounts):
        # A bare list of prices, unless a header or commas in step show two columns of small numbers.
        named = not read_amount(texts[0], money=True) and "," in texts[0]
        if not named and not any(mark in texts[-1] for mark in "\t|;"):
            return "\t", 1
    for candidates, needed in ((_SEPARATORS, 0.0), (_RARE_SEPARATORS, 1.0)):
        best = (0.0, 0, "")
        for separator in candidates:
            widths = _widths(lines if separator != " " else texts, separator)
            several = Counter(width for width in widths if width > 1)
            if not several or (several.total() < len(widths) / 2 and len(widths) > 12):
                continue
            width, count = max(several.items(), key=lambda item: (item[1], item[0]))
            score = round(count / len(widths), 3)
            if needed and (len(widths) < 3 or (separator in ": " and width < 3)):
                continue
            if score >= needed and (score > best[0] or (score == best[0] and width > 2 * best[1])):
                best = (score, width, separator)
        if best[2]:
            return best[2], best[1]
    return "\t", 1


def split_rows(lines: Iterator[str], name: str) -> tuple[Iterator[list[str]], str]:
    """The rows of a file, and its separator."""
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > limits.LINE_CHARACTERS:
            break
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0]) if sample else None
    if declared:
        sample[0] = "\n"
        separator, width = declared[1], max(_widths(sample, declared[1]), default=1)
    else:
        separator, width = _separator(sample)
    limits.check_columns(width, name)
    return _rows(chain(sample, lines), separator, width, name), separator


def _rows(lines: Iterator[str], separator: str, width: int, name: str) -> Iterator[list[str]]:
    """Read by the standard's rules. A line that breaks them is read alone, so that it swallows no other."""
    again, record = deque[str](), list[str]()
    number, longest = 1, limits.CELL_CHARACTERS

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            record.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=separator != "\t"
            ):
                if (len(record) > 1 or len(record[0]) > longest) and max(map(len, row)) > longest:
                    raise limits.long_cell(f"Line {number:,} of {name}")
                number += len(record)
                record.clear()
                yield row
            return
        except csv.Error:
            row, used = _misquoted(record, separator, width, f"Line {number:,} of {name}")
            again.extendleft(reversed(record[used:]))
            number += used
            record.clear()
            yield row


def _misquoted(record: list[str], separator: str, width: int, place: str) -> tuple[list[str], int]:
    """A row whose quotes are text, padded or escaped by a backslash; and the number of lines it takes."""
    line = record[0].rstrip("\r\n")
    try:
        options = [
            next(
                csv.reader([line], delimiter=separator, escapechar=escape, skipinitialspace=separator != "\t")
            )
            for escape in ("\\" if '\\"' in line else None, None)
        ]
    except csv.Error:
        raise limits.long_cell(place) from None
    bare = line.split(separator)
    cut = line == record[0] and line.count('"') % 2  # the file ends inside a quote
    for row in (*options, bare):
        if len(row) == width and not cut:
            return row, 1
    if sum(map(len, record)) > limits.CELL_CHARACTERS:
        raise limits.long_cell(place)
    if len(bare) == len(record) == 1:  # a title or notice
        return bare, 1
    raise HomeworthError(
        f"{place} has a quote that is not closed, so its cells cannot be told apart. "
        "Mend that line, or download the file again if it was cut short."
    )
