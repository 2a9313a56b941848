"""The model file: one zip of JSON, safetensors, LightGBM text and Parquet. Opening it runs no code."""

import json
import zipfile
import zlib
from hashlib import sha256
from pathlib import Path

import polars as pl
import safetensors
import safetensors.numpy

from homeworth import outputs
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.state import ModelState
from homeworth.model.storage import codec
from homeworth.model.storage.document import Document
from homeworth.model.storage.migrations import FORMAT_VERSION, migrate

MANIFEST, MODEL, ARRAYS = "manifest.json", "model.json", "arrays.safetensors"
MOST_BYTES = 1_500_000_000  # unpacked
MOST_JSON_BYTES = 30_000_000
MOST_PACKING = 100  # unpacked over packed size; real models are under 10

_DAMAGE = (
    ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError,
    zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, pl.exceptions.PolarsError,
)  # fmt: skip


def write_state(state: ModelState, path: PathLike, force: bool = False) -> None:
    """An older file at the path stays whole until the new one is."""
    document = Document()
    document.model = codec.encode(state, ModelState, "model", document)
    model = json.dumps(document.model, ensure_ascii=False, allow_nan=False).encode()
    parts = {MODEL: model, ARRAYS: safetensors.numpy.save(document.arrays), **document.files}
    if len(model) > MOST_JSON_BYTES or sum(map(len, parts.values())) > MOST_BYTES:
        raise HomeworthError("The model is too large for a model file. Fit it on fewer rows or columns.")
    hashes = {name: sha256(content).hexdigest() for name, content in parts.items()}
    manifest = json.dumps(
        {"format": "homeworth", "format_version": FORMAT_VERSION, "sha256": hashes}, indent=1
    )
    with outputs.MODEL.writing(path, force=force) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in {MANIFEST: manifest.encode(), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def is_model_file(path: PathLike) -> bool:
    """Whether a file is meant as a model rather than a table, damaged or not."""
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except _DAMAGE:
        return Path(path).suffix == ".homeworth"


def read_state(path: PathLike) -> ModelState:
    """A missing, damaged, oversized or newer file gets a message that says so."""
    if not Path(path).is_file():
        raise HomeworthError(f"There is no model file {path}. `homeworth fit` writes one.")
    try:
        with zipfile.ZipFile(path) as archive:
            version, parts = _unpack(archive, Path(path))
        document = Document(json.loads(parts.pop(MODEL)), safetensors.numpy.load(parts.pop(ARRAYS)), parts)
        migrate(document, version)
        return codec.decode(document.model, ModelState, document)
    except _Refused as refusal:
        raise HomeworthError(f"{path} {refusal}") from None
    except PermissionError as error:
        raise HomeworthError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise HomeworthError(
            f"{path} is damaged, or is not a homeworth model. Copy it again, or `fit` a new one."
        ) from error


class _Refused(Exception):
    pass


def _unpack(archive: zipfile.ZipFile, path: Path) -> tuple[int, dict[str, bytes]]:
    """The format version, and the parts."""
    sizes = {info.filename: info.file_size for info in archive.infolist()}
    most = min(MOST_BYTES, max(MOST_PACKING * path.stat().st_size, MOST_JSON_BYTES))
    if sum(sizes.values()) > most or max(sizes.get(MANIFEST, 0), sizes.get(MODEL, 0)) > MOST_JSON_BYTES:
        raise _Refused(
            f"unpacks to {sum(sizes.values()) / 1e6:,.0f} MB, past the limit for a file of its size."
        )
    if any(
        info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in archive.infolist()
    ):
        raise ValueError("unknown packing")

    def read(name: str) -> bytes:
        with archive.open(name) as part:
            return part.read(sizes[name])

    manifest = json.loads(read(MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise _Refused(
            f"was written by a newer homeworth (format {manifest['format_version']}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade homeworth."
        )
    parts = {name: read(name) for name in manifest["sha256"]}
    if any(sha256(content).hexdigest() != manifest["sha256"][name] for name, content in parts.items()):
        raise ValueError("a part has changed")
    return max(manifest["format_version"], 1), parts
