"""One feature vector for each listing, from however many photos it has."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homeworth import progress
from homeworth.photos.decode import BrokenPhoto
from homeworth.photos.features.copies import originals
from homeworth.photos.features.extract import Encoded, content_digest, encode_photos
from homeworth.photos.listings import ListingPhotos
from homeworth.photos.networks.encoders import feature_count
from homeworth.photos.settings import Encoding

MANY_LISTINGS = 8


def encode_listings(
    paths: Sequence[Sequence[Path]],
    encoding: Encoding,
    *,
    folder: Path | Sequence[Path] | None = None,
    placeholders: Collection[str] | None = None,
) -> ListingPhotos:
    """Each row's mean over its distinct photos. A broken photo is named, and its row goes on without it.

    Paths outside `folder` (one or several) are not read. `placeholders` are the hashes of images to ignore;
    without them, those that many rows share are found and ignored, and a row that has a resized copy of
    another row's photo gets that photo's digest after its own, which keeps the two in one fold.
    """
    folders = [Path(folder)] if isinstance(folder, str | Path) else list(folder or ())
    names = {path: _name(path, folders) for row in paths for path in row}
    digests, broken = _hash_files(names, folders)
    # Sorted, so that a mean does not depend on what the files are called.
    rows = [sorted({digests[path] for path in row if path in digests}) for row in paths]
    ignored = _shared_by_many(rows) if placeholders is None else set(placeholders)
    rows = [[digest for digest in row if digest not in ignored] for row in rows]
    features, reasons, sketches = _pool(rows, {digest: path for path, digest in digests.items()}, encoding)
    broken |= {path: reasons[digest] for path, digest in digests.items() if digest in reasons}
    usable = [[path for path in sorted(set(row)) if path not in broken] for row in paths]
    used = [[path for path in row if digests[path] not in ignored] for row in usable]
    notes = [
        "; ".join(
            f"photo {names[path]} not used: {broken.get(path, 'it is a placeholder, shared by many rows')}"
            for path in sorted(set(row) - set(kept))
        )
        for row, kept in zip(paths, used, strict=True)
    ]
    hashes = [[digests[path] for path in row] for row in used]
    if placeholders is None:
        original = originals(sketches)
        hashes = [row + sorted({original.get(digest, digest) for digest in row} - set(row)) for row in hashes]
    return ListingPhotos(
        features,
        files=[[names[path] for path in row] for row in used],
        digests=hashes,
        notes=notes,
        broken={names[path]: reason for path, reason in sorted(broken.items())},
        placeholders=sorted(ignored),
    )


def _name(path: Path, folders: Sequence[Path]) -> str:
    inside = (path.relative_to(folder).as_posix() for folder in folders if path.is_relative_to(folder))
    name = next(inside, path.name)
    return name.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _hash_files(paths: Collection[Path], folders: Sequence[Path]) -> tuple[dict[Path, str], dict[Path, str]]:
    """Each readable file's digest, and why the others are not."""
    roots = tuple(os.path.join(os.path.abspath(folder), "") for folder in folders)
    digests, broken = {}, {}
    for number, path in enumerate(paths):
        if number % 500 == 0 and len(paths) > 500:
            progress.report("Reading photos", number, len(paths))
        try:
            if roots and not os.path.abspath(path).startswith(roots):
                raise BrokenPhoto(path.name, "it is outside the photo folder")
            digests[path] = content_digest(path)
        except BrokenPhoto as error:
            broken[path] = error.reason
    return digests, broken


def _shared_by_many(rows: Sequence[Sequence[str]]) -> set[str]:
    """In a table with twelve months of each listing, every photo has twelve rows. Many is more than that."""
    counts = Counter(digest for row in rows for digest in row)
    usual = float(np.median([*counts.values(), 1, 1]))
    return {digest for digest, count in counts.items() if count >= max(MANY_LISTINGS, 4 * usual)}


def _pool(
    rows: Sequence[Sequence[str]], files: dict[str, Path], encoding: Encoding
) -> tuple[NDArray[np.float32], dict[str, str], dict[str, bytes]]:
    """The rows' means, why some digests have no features, and the others' sketches.

    A photo's features are held only until its last row, so memory does not grow with the photos.
    """
    uses = Counter(digest for row in rows for digest in row)
    arriving = encode_photos({digest: files[digest] for digest in uses}, encoding)
    held: dict[str, Encoded | str] = {}
    reasons, sketches, features = {}, {}, None
    for at, row in enumerate(rows):
        vectors = []
        for digest in row:
            if digest not in held:
                held.update([next(arriving)])
            uses[digest] -= 1
            photo = held[digest] if uses[digest] else held.pop(digest)
            if isinstance(photo, str):
                reasons[digest] = photo
            else:
                vectors.append(photo.features)
                sketches[digest] = photo.sketch
        if vectors:
            if features is None:
                features = np.full((len(rows), len(vectors[0])), np.nan, np.float32)
            features[at] = np.mean(vectors, axis=0)
    if features is None:
        width = sum(feature_count(encoding, name) for name in encoding.settings.names)
        features = np.full((len(rows), width), np.nan, np.float32)
    return features, reasons, sketches
