"""One feature vector for each listing, from however many photos it has."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from homeworth import progress
from homeworth.notices import Notice
from homeworth.photos.decode import BrokenPhoto
from homeworth.photos.features.copies import originals
from homeworth.photos.features.extract import THREADS
from homeworth.photos.features.framing import content_digest
from homeworth.photos.features.pooling import pool_photos
from homeworth.photos.listings import ListingPhotos
from homeworth.photos.settings import Encoding
from homeworth.photos.words.vocabulary import vocabulary_for

MANY_LISTINGS = 8
HASHED_AT_ONCE = 500
LARGE_FILE = 200_000  # bytes


def encode_listings(
    paths: Sequence[Sequence[Path]],
    encoding: Encoding,
    *,
    folder: Path | Sequence[Path] | None = None,
    placeholders: Collection[str] | None = None,
) -> ListingPhotos:
    """Each row's distinct photos, pooled. A broken photo is named, and its row goes on without it.

    Paths outside `folder` (one or several) are not read. `placeholders` says what to ignore: the hashes of
    images, and scenes such as "floor plan". Without it, those that many rows share and the graphics are
    found and ignored, and a row that has a resized copy of another row's photo gets that photo's digest
    after its own, which keeps the two in one fold.
    """
    folders = [Path(folder)] if isinstance(folder, str | Path) else list(folder or ())
    names = {path: _name(path, folders) for row in paths for path in row}
    hashed = _hash_files(list(names), folders)
    digests = {path: digest for path, digest in hashed.items() if isinstance(digest, str)}
    broken = {path: reason for path, reason in hashed.items() if isinstance(reason, Notice)}
    # Sorted, so that a mean does not depend on what the files are called.
    rows = [sorted({digests[path] for path in row if path in digests}) for row in paths]
    ignored = _shared_by_many(rows) if placeholders is None else set(placeholders)
    rows = [[digest for digest in row if digest not in ignored] for row in rows]
    files = {digest: path for path, digest in digests.items()}
    pooled = pool_photos(rows, files, encoding, placeholders)
    broken |= {path: pooled.reasons[digest] for path, digest in digests.items() if digest in pooled.reasons}
    seen = {path: pooled.seen[digest] for path, digest in digests.items() if digest in pooled.seen}
    graphics = {path: each.scene for path, each in seen.items() if each.scene in pooled.left_out}
    unused = {path: Notice("photos.placeholder") for path in digests if digests[path] in ignored}
    unused |= broken | {path: Notice("photos.graphic", scene=scene) for path, scene in graphics.items()}
    said = {path: Notice("photos.not_used", photo=names[path], reason=why) for path, why in unused.items()}
    used = [sorted(set(row).difference(unused)) for row in paths]
    hashes = [[digests[path] for path in row] for row in used]
    if placeholders is None:
        original = originals(pooled.sketches)
        hashes = [row + sorted({original.get(digest, digest) for digest in row} - set(row)) for row in hashes]
    return ListingPhotos(
        pooled.features,
        files=[[names[path] for path in row] for row in used],
        digests=hashes,
        notes=[[said[path] for path in sorted(said.keys() & row)] for row in paths],
        broken={names[path]: reason for path, reason in sorted(broken.items())},
        placeholders=sorted({*ignored, *pooled.left_out}),
        scene_means=pooled.scene_means,
        graphics={names[path]: scene for path, scene in sorted(graphics.items())},
        seen=[[seen[path] for path in row] for row in used] if vocabulary_for(encoding.settings) else None,
    )


def _name(path: Path, folders: Sequence[Path]) -> str:
    parts = path.parts if folders else ()
    inside = ("/".join(parts[len(top.parts) :]) for top in folders if parts[: len(top.parts)] == top.parts)
    name = next(inside, path.name)
    return name.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _hash_files(files: list[Path], folders: Sequence[Path]) -> dict[Path, str | Notice]:
    """Each file's digest, or why it cannot be read."""
    roots = tuple(os.path.join(os.path.abspath(folder), "") for folder in folders)

    def digest(path: Path) -> str | Notice:
        if roots and not os.path.abspath(path).startswith(roots):
            return Notice("photos.outside")
        try:
            return content_digest(path)
        except BrokenPhoto as error:
            return error.reason

    found: list[str | Notice] = []
    # Hashing releases the GIL, but over small files threads only get in each other's way.
    large = any(os.path.isfile(path) and os.path.getsize(path) > LARGE_FILE for path in files[::50])
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(files), HASHED_AT_ONCE):
            if len(files) > HASHED_AT_ONCE:
                progress.report("Reading photos", start, len(files))
            some = files[start : start + HASHED_AT_ONCE]
            found += threads.map(digest, some) if large else map(digest, some)
    return dict(zip(files, found, strict=True))


def _shared_by_many(rows: Sequence[Sequence[str]]) -> set[str]:
    """In a table with twelve months of each listing, every photo has twelve rows. Many is more than that."""
    counts = Counter(digest for row in rows for digest in row)
    usual = float(np.median([*counts.values(), 1, 1]))
    return {digest for digest, count in counts.items() if count >= max(MANY_LISTINGS, 4 * usual)}
