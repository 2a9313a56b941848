"""The encoding of a text file: as the user names it, or else as chardet detects it."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from homeworth.errors import HomeworthError
from homeworth.tables.formats import limits

_SAMPLE = 200_000
_ENCODINGS = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257
    cp874 cp850 mac-roman koi8-r cp932 euc-jp gb18030 big5 cp949
"""
_SIGNS = rb"[\x80\xa0\xa3\xa5\xb0\xb2\xbd](?![A-Za-z])"  # such as £ and ², which speak for no language


def encoding_of(stream: IO[bytes], packed: int, name: str, given: str | None) -> str:
    """The codec's name. The whole file is scanned, as its first accent may be in its last line."""
    sample = bytearray()
    for block in _blocks(stream, packed, name):
        if len(sample) < _SAMPLE and b"\0" in block:  # lines of UTF-16 do not end on a byte of their own
            sample += block
        elif len(sample) < _SAMPLE and not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return _known(given or (_detected(bytes(sample)) if sample else "utf-8"))


def _blocks(stream: IO[bytes], packed: int, name: str) -> Iterator[bytes]:
    while block := stream.read(2**20):
        yield block + stream.readline(2**20)
        limits.check_unpacked(stream.tell(), packed, name)
    stream.seek(0)


def _detected(sample: bytes) -> str:
    import chardet

    telling = b"\0" in sample or not re.sub(_SIGNS, b"", sample).isascii()
    found = chardet.detect(
        sample if telling else b"",
        include_encodings=_ENCODINGS.split(),
        prefer_superset=True,
        empty_input_encoding="cp1252",
    )
    return found["encoding"] or "utf-8"  # what is no text at all is refused when it is read


def _known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # which also refuses codecs that are not for text
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise HomeworthError("formats.no_encoding", encoding=encoding) from None


def decoded(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """The stream as text, without the mark that Excel puts before UTF-8."""
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
