"""The one guard under every writer: a file is replaced only if homeworth wrote it and it is unchanged.

A CSV file has no room for a seal, so a receipt for each file that is written goes into the cache folder. It
is named by a hash of the file's name and content, and so still holds when the file's folder has moved.
"""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path

from homeworth.errors import HomeworthError
from homeworth.files import PathLike, atomic_path, cache_folder, check_writable


@dataclass(frozen=True)
class Product:
    """A kind of file that homeworth writes. It replaces only one of its own `name`."""

    name: str
    endings: tuple[str, ...] = ()  # those that name its formats; with none, any name will do

    def check(self, output: PathLike, *, force: bool = False, inputs: Iterable[Path] = ()) -> Path:
        """Refuse, before any work is done, to write where that would fail or lose something."""
        path = Path(output)
        check_writable(path)
        if self.endings and path.suffix.lower() not in self.endings:
            raise HomeworthError("files.unknown_format", path=path, endings=self.endings)
        if force or not path.exists() or not path.stat().st_size:
            return path
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise HomeworthError("files.is_input", path=path)
        held = _product_at(path.resolve())
        if held is None:
            raise HomeworthError("files.not_ours", path=path)
        if held != self.name:
            raise HomeworthError("files.other_product", path=path, held=held, product=self.name)
        return path

    @contextmanager
    def writing(self, output: PathLike, *, force: bool = False) -> Iterator[Path]:
        """Yield a temporary path, which replaces `output` once the block has ended well."""
        path = self.check(output, force=force)
        with atomic_path(path) as temporary:
            yield temporary
            self.check(path, force=force)  # somebody may have saved there meanwhile
            with suppress(OSError, HomeworthError):  # without a receipt, the next run asks for `force`
                receipt = _receipt(path.resolve().name, temporary)
                receipt.parent.mkdir(parents=True, exist_ok=True)
                with atomic_path(receipt) as blank:
                    blank.write_text(self.name, encoding="utf-8")

    def write_text(self, text: str, output: PathLike, *, force: bool = False) -> None:
        """Write it as UTF-8."""
        with self.writing(output, force=force) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="replace")


MODEL = Product("model")
TABLE = Product("table", (".csv", ".xlsx", ".parquet"))
PARCEL = Product("table of one parcel", TABLE.endings)
DEMO_SALES = Product("table of the demo's sales")
COEFFICIENTS = Product("table", (*TABLE.endings, ".md"))
GRID = Product("grid", (".xlsx",))
PAGE = Product("page")
FIGURE = Product("picture", (".png", ".svg", ".pdf"))
PHOTO = Product("photo")
COLUMNS = Product("columns file")


def _receipt(name: str, file: Path) -> Path:
    with file.open("rb") as content:
        digest = file_digest(content, "sha256").digest()
    return cache_folder() / "written" / sha256(digest + name.encode(errors="replace")).hexdigest()[:32]


def _product_at(path: Path) -> str | None:
    """What homeworth wrote there, if nobody has changed it."""
    with suppress(OSError):
        return _receipt(path.name, path).read_text(encoding="utf-8")
    return MODEL.name if _is_whole_model(path) else None


def _is_whole_model(path: Path) -> bool:
    """A model needs no receipt, whichever release or machine wrote it: its manifest vouches for each part."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        manifest = json.load(archive.open("manifest.json"))
        if manifest["format"] != "homeworth":
            return False
        parts = set(archive.namelist()) - {"manifest.json"}
        found = {name: sha256(archive.read(name)).hexdigest() for name in parts}
        return manifest["sha256"] == found
    return False
