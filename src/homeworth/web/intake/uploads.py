"""Forms and their files. An upload is measured before it is read, and lies only in a private folder."""

import bz2
import gzip
import lzma
import re
import secrets
import shutil
import zipfile
import zlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

from homeworth.photos import is_photo
from homeworth.tables import Table, read_batches
from homeworth.web import limits
from homeworth.web.intake.refusals import Refusal, blaming

_PACKERS: tuple[Any, ...] = (gzip.open, bz2.open, lzma.open)
_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_DEPTH = 4  # of the folders in a photo's name


@asynccontextmanager
async def form_of(request: Request) -> AsyncIterator[FormData]:
    """The request's form. Its files are gone when the block ends."""
    try:
        form = await request.form(max_files=limits.TABLE_PHOTOS + 1, max_fields=limits.FIELDS,
                                  max_part_size=limits.JSON_BYTES)  # fmt: skip
    except HTTPException as error:
        raise Refusal(str(error.detail), status=413 if error.status_code == 413 else 422) from error
    except OSError as error:
        raise Refusal(f"The server cannot store the upload: {error.strerror}.", status=413) from error
    try:
        yield form
    finally:
        await form.close()


def texts_of(form: FormData) -> dict[str, str]:
    """The fields that are not files, without the space around them."""
    return {name: value.strip() for name, value in form.items() if isinstance(value, str)}


def files_of(form: FormData, field: str) -> list[UploadFile]:
    """The files of one field. A browser sends a nameless, empty one where none was chosen."""
    files = (file for file in form.getlist(field) if isinstance(file, UploadFile))
    return [file for file in files if file.filename or file.size]


def private_folder() -> "TemporaryDirectory[str]":
    """A new folder that only this user can read."""
    return TemporaryDirectory(prefix="homeworth-upload-", ignore_cleanup_errors=True)


def shown_name(file: UploadFile, otherwise: str) -> str:
    """What to call an upload on a page."""
    name = re.split(r"[/\\]", file.filename or "")[-1]
    return "".join(char for char in name if char.isprintable()).strip()[-100:] or otherwise


def check_size(size: int | None, most: int, name: str, field: str) -> None:
    """Refuse a file that is larger than its limit."""
    if (size or 0) > most:
        raise Refusal(f"{name} is larger than the limit of {limits.megabytes(most)}.", field, 413)


@dataclass(frozen=True)
class SavedTable:
    """An uploaded table, under a name of ours."""

    path: Path
    name: str

    @property
    def names(self) -> dict[str, str]:
        """What the user calls the things that a message may name."""
        return {str(self.path): self.name, self.path.name: self.name}

    def read(self, sheet: str | None = None) -> Table:
        """The whole table, if it is within the limits."""
        with blaming("table", self.names):
            with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
                scan = pl.scan_parquet(self.path, glob=False)  # which states its size before it is unpacked
                check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), self.name)
            table = next(read_batches(self.path, sheet=sheet, rows=limits.TABLE_ROWS + 1))
            check_shape(*table.cells.shape, self.name)
            _check_unpacked(int(table.cells.estimated_size()), self.name)
        return replace(
            table, name=self.name, notes=[note.replace(self.path.name, self.name) for note in table.notes]
        )


def save_table(files: Sequence[UploadFile], folder: Path) -> SavedTable:
    """Keep the one table of a form in `folder`."""
    if len(files) != 1:
        raise Refusal("Choose one table: a CSV, Excel, Parquet or JSON lines file.", "table")
    table = SavedTable(folder / secrets.token_hex(8), shown_name(files[0], "the table"))
    check_size(files[0].size, limits.TABLE_BYTES, table.name, "table")
    with table.path.open("xb") as saved:
        shutil.copyfileobj(files[0].file, saved)
    _check_unpacked(_unpacked_size(table.path), table.name)
    return table


def check_shape(rows: int, columns: int, name: str, field: str = "table") -> None:
    """Refuse a table with too many rows or cells."""
    for count, most, what in (
        (rows, limits.TABLE_ROWS, "rows"),
        (rows * columns, limits.TABLE_CELLS, "cells"),
    ):
        if count > most:
            raise Refusal(
                f"{name} has more than the limit of {most:,} {what}. Split it, or use the command line.",
                field,
                413,
            )


def _check_unpacked(size: int, name: str) -> None:
    if size > limits.TABLE_UNPACKED_BYTES:
        most = limits.megabytes(limits.TABLE_UNPACKED_BYTES)
        raise Refusal(f"{name} unpacks to more than the limit of {most}.", "table", 413)


def _unpacked_size(path: Path) -> int:
    """Counted no further than the limit. What is wrong with a damaged file is for its reader to say."""
    for opener in _PACKERS:
        with suppress(*_DAMAGE), opener(path) as stream:
            return stream.seek(limits.TABLE_UNPACKED_BYTES + 1)
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
    return 0


def save_photos(files: Sequence[UploadFile], folder: Path) -> Path | None:
    """Lay out the photos of a table, loose or zipped, in a new folder inside `folder`."""
    if not files:
        return None
    album = _Album(folder / "photos")
    for file in files:
        if (name := shown_name(file, "the photo")).lower().endswith(".zip"):
            album.add_zip(file.file, name)
        elif is_photo(name):
            album.count([file.size or 0], name)
            album.add(file.file, file.filename or "")
    if not album.photos:
        raise Refusal("None of these files is a photo. Choose photos, or a zip file of them.", "photos")
    root = album.root
    # People zip the folder, not its contents. A folder such as `17` is one row's own.
    while (
        len(inside := list(root.iterdir())) == 1
        and inside[0].is_dir()
        and not re.search(r"\d", inside[0].name)
    ):
        root = inside[0]
    return root


class _Album:
    """Photos find their rows by name, so the harmless part of a name is kept, inside a folder of ours."""

    def __init__(self, root: Path) -> None:
        self.root, self.photos, self.size = root, 0, 0
        root.mkdir()

    def count(self, sizes: list[int], name: str) -> None:
        self.photos, self.size = self.photos + len(sizes), self.size + sum(sizes)
        if self.photos > limits.TABLE_PHOTOS:
            raise Refusal(f"There are more than the limit of {limits.TABLE_PHOTOS:,} photos.", "photos", 413)
        if self.size > limits.PHOTOS_UNPACKED_BYTES:
            most = limits.megabytes(limits.PHOTOS_UNPACKED_BYTES)
            raise Refusal(f"The photos unpack to more than the limit of {most}.", "photos", 413)
        check_size(max(sizes, default=0), limits.PHOTO_BYTES, name, "photos")

    def add_zip(self, file: IO[bytes], name: str) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                members = [one for one in archive.infolist() if is_photo(one.filename.replace("\\", "/"))]
                # zipfile stops at a member's stated size, but unpacks only these two kinds piece by piece.
                if any(
                    one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members
                ):
                    raise Refusal(f"{name} is packed in an unusual way. Make a plain zip file.", "photos")
                self.count([one.file_size for one in members], f"A photo in {name}")
                for member in members:
                    with archive.open(member) as content:
                        self.add(content, member.filename)
        except Refusal:
            raise
        except _DAMAGE as error:
            raise Refusal(f"{name} is damaged or has a password. Zip the photos again.", "photos") from error

    def add(self, content: IO[bytes], name: str) -> None:
        parts = [_harmless(part) for part in re.split(r"[/\\]", name) if part.strip(". ")][-_DEPTH:]
        path = self.root.joinpath(*parts)
        if path.exists():
            path = path.with_stem(f"{path.stem}_{secrets.token_hex(4)}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as saved:
                shutil.copyfileobj(content, saved)
        except OSError as error:
            raise Refusal(f"Cannot store the photo {parts[-1]}: {error.strerror}.", "photos") from error


def _harmless(part: str) -> str:
    """One step of a path, with nothing in it that any system takes for a drive, a device or a stream."""
    part = "".join(char if char.isprintable() and char not in ':*?"<>|' else "_" for char in part).rstrip(
        ". "
    )
    if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", part):
        part = f"_{part}"
    return part if len(part.encode()) <= 200 else f"{part[:35]}_{part[-10:]}"
