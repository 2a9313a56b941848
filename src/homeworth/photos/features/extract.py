"""From files to each photo's features, through the cache and the workers."""

import functools
import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from homeworth import progress, workers
from homeworth.photos.decode import BrokenPhoto, open_photo, read_photo
from homeworth.photos.features.cache import Shelf
from homeworth.photos.networks.encoders import load_encoder, pixels_of, run_encoder
from homeworth.photos.settings import Encoding
from homeworth.photos.views import View, parse_views

WORKING_SIZE = 336  # the short side that photos are decoded at: enough for every view, and quick
SKETCH = 16  # the side of the grey thumbnail that tells a copy of a photo
CHUNK = 128  # photos in one piece of work
THREADS = min(8, workers.cores() + 1)

Part = tuple[str, View]  # an encoder and a view


@dataclass(frozen=True)
class Job:
    """A photo, and what the cache lacks of it."""

    path: Path
    digest: str
    parts: list[Part]


@dataclass(frozen=True)
class Encoded:
    """One photo's features and its sketch."""

    features: NDArray[np.float32]
    sketch: bytes


def content_digest(path: Path) -> str:
    """The hash by which a photo is known, whatever its name."""
    with open_photo(path) as file:
        return _digest(file.read())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def encode_photos(files: Mapping[str, Path], encoding: Encoding) -> Iterator[tuple[str, Encoded | str]]:
    """For each digest and its file, in order: the photo's features, or why it has none."""
    names, views = encoding.settings.names, parse_views(encoding.settings.views)
    shelves = {
        (name, view): Shelf(f"{encoding.fingerprints[name]} {view}") for name in names for view in views
    }
    lacking = {digest: [part for part, shelf in shelves.items() if digest not in shelf] for digest in files}
    jobs = [Job(files[digest].absolute(), digest, parts) for digest, parts in lacking.items() if parts]
    chunks = [jobs[start : start + CHUNK] for start in range(0, len(jobs), CHUNK)]

    def fresh() -> Iterator[dict[Part, bytes] | str]:
        progress.report("Encoding photos", 0, len(jobs))
        for number, results in enumerate(workers.spread(functools.partial(_do_chunk, encoding), chunks)):
            progress.report("Encoding photos", number * CHUNK + len(results), len(jobs))
            yield from results

    computed = fresh()
    for digest, parts in lacking.items():
        new = next(computed) if parts else {}
        kept = {part: shelf.get(digest) for part, shelf in shelves.items() if part not in parts}
        if not isinstance(new, str) and (damaged := [part for part, entry in kept.items() if not entry]):
            again = _do_chunk(encoding, [Job(files[digest], digest, damaged)])[0]
            new = again if isinstance(again, str) else new | again
        if isinstance(new, str):
            yield digest, new
            continue
        for part, entry in new.items():
            shelves[part].put(digest, entry)
        entries = {part: entry for part, entry in kept.items() if entry} | new
        means = [np.mean([_features(entries[name, view]) for view in views], axis=0) for name in names]
        yield digest, Encoded(np.concatenate(means), entries[names[0], views[0]][: SKETCH**2])


def _features(entry: bytes) -> NDArray[np.float32]:
    return np.frombuffer(entry, "<f4", offset=SKETCH**2)


def _do_chunk(encoding: Encoding, jobs: Sequence[Job]) -> list[dict[Part, bytes] | str]:
    """Each thread decodes a batch and then runs it, so that decoding overlaps the network's work."""
    names = sorted({name for job in jobs for name, _ in job.parts})
    size = max(load_encoder(encoding, name).batch for name in names)
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    with ThreadPoolExecutor(THREADS) as threads:
        return [
            result for done in threads.map(functools.partial(_do_batch, encoding), batches) for result in done
        ]


def _decode(job: Job) -> Image.Image | str:
    try:
        with open_photo(job.path) as file:
            content = file.read()
        if _digest(content) != job.digest:
            return "the file changed while it was being read"
        return read_photo(io.BytesIO(content), job.path.name, WORKING_SIZE)
    except BrokenPhoto as broken:
        return broken.reason


def _do_batch(encoding: Encoding, jobs: Sequence[Job]) -> list[dict[Part, bytes] | str]:
    decoded = [_decode(job) for job in jobs]
    pictures = {at: picture for at, picture in enumerate(decoded) if not isinstance(picture, str)}
    sketches = {
        at: picture.convert("L").resize((SKETCH, SKETCH), Image.Resampling.BILINEAR).tobytes()
        for at, picture in pictures.items()
    }
    entries: dict[int, dict[Part, bytes]] = {at: {} for at in pictures}
    for name, view in {part for at in pictures for part in jobs[at].parts}:
        encoder = load_encoder(encoding, name)
        wanting = [at for at in pictures if (name, view) in jobs[at].parts]
        features = run_encoder(encoder, [pixels_of(encoder, pictures[at], view) for at in wanting])
        for at, row in zip(wanting, features, strict=True):
            entries[at][name, view] = sketches[at] + row.astype("<f4").tobytes()
    return [picture if isinstance(picture, str) else entries[at] for at, picture in enumerate(decoded)]
