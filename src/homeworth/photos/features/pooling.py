"""A listing's features: the mean over its scenes, each of which is the mean of its photos.

So ten shots of one garden count no more than one of the kitchen. An encoder without words sees one scene.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homeworth.notices import Notice
from homeworth.photos.features.extract import Encoded, encode_photos
from homeworth.photos.listings import Seen
from homeworth.photos.networks.encoders import feature_count
from homeworth.photos.settings import Encoding
from homeworth.photos.words.vocabulary import vocabulary_for

AT_ONCE = 2048  # photos put into words together: after each product, BLAS keeps every core busy for a while
FEWEST = 10  # listings from which a scene's mean is known
GOODS_SHARE = 0.25  # where more of the listings show only a map, say, maps are what is sold


@dataclass
class Pooled:
    """The rows' features, and by digest what became of each photo."""

    features: NDArray[np.float32]
    reasons: dict[str, Notice] = field(default_factory=dict)  # why a photo has no features
    sketches: dict[str, bytes] = field(default_factory=dict)
    seen: dict[str, Seen] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # scenes, such as floor plans, that were not pooled
    scene_means: dict[str, NDArray[np.float32]] = field(default_factory=dict)


def pool_photos(
    rows: Sequence[Sequence[str]],
    files: Mapping[str, Path],
    encoding: Encoding,
    left_out: Collection[str] | None,
) -> Pooled:
    """`rows` has each row's digests. Without `left_out`, the graphics that are not the goods are left out.

    A photo's features are held only until its last row, so memory does not grow with the photos.
    """
    vocabulary = vocabulary_for(encoding.settings)
    graphics = vocabulary.graphics if vocabulary else []
    pooled = Pooled(np.zeros((len(rows), 0), np.float32))
    uses = Counter(digest for row in rows for digest in row)
    arriving = _arrivals({digest: files[digest] for digest in uses}, encoding, pooled)
    held: dict[str, NDArray[np.float32] | None] = {}
    scenes, undecided = np.zeros(len(rows), np.float32), []
    sums: dict[str, Any] = defaultdict(float)
    counts = Counter[str]()
    for at, row in enumerate(rows):
        by_scene: dict[str, list[NDArray[np.float32]]] = {}
        for digest in row:
            if digest not in held:
                held.update([next(arriving)])
            uses[digest] -= 1
            if (vector := held[digest] if uses[digest] else held.pop(digest)) is not None:
                by_scene.setdefault(pooled.seen[digest].scene if vocabulary else "", []).append(vector)
        for scene, vectors in by_scene.items():
            if not pooled.features.size:
                pooled.features = np.zeros((len(rows), len(vectors[0])), np.float32)
            mean = np.mean(vectors, axis=0) if len(vectors) > 1 else vectors[0]
            sums[scene] += mean
            counts[scene] += 1
            if scene in graphics:
                undecided.append((at, scene, mean))
            else:
                pooled.features[at] += mean
                scenes[at] += 1
    if left_out is None:
        alone = Counter(scene for at, scene, _ in undecided if not scenes[at])
        pictured = len({*np.flatnonzero(scenes), *(at for at, _, _ in undecided)})
        left_out = [scene for scene in graphics if alone[scene] <= GOODS_SHARE * pictured]
    pooled.left_out = [scene for scene in graphics if scene in left_out]
    for at, scene, mean in undecided:
        if scene not in pooled.left_out:
            pooled.features[at] += mean
            scenes[at] += 1
    if not pooled.features.size:
        width = sum(feature_count(encoding, name) for name in encoding.settings.names)
        pooled.features = np.zeros((len(rows), width), np.float32)
    pooled.features /= np.where(scenes > 0, scenes, np.nan)[:, None]
    pooled.scene_means = {scene: sums[scene] / n for scene, n in counts.items() if scene and n >= FEWEST}
    return pooled


def _arrivals(
    files: Mapping[str, Path], encoding: Encoding, pooled: Pooled
) -> Iterator[tuple[str, NDArray[np.float32] | None]]:
    """Each photo's features, in order. Its sketch, its scene or its fault goes into `pooled`."""
    vocabulary = vocabulary_for(encoding.settings)
    arriving = encode_photos(files, encoding)
    # Tuning moves the embedding away from the words, which are therefore read from the untuned network.
    moved = vocabulary and encoding.tuned_for("siglip2")
    untuned = encode_photos(files, Encoding(encoding.settings)) if moved else None
    while some := dict(islice(arriving, AT_ONCE)):
        plain: dict[str, Any] = dict(islice(untuned, len(some))) if untuned else some
        pooled.reasons |= {
            key: why for key, why in [*plain.items(), *some.items()] if isinstance(why, Notice)
        }
        encoded = {digest: photo for digest, photo in some.items() if isinstance(photo, Encoded)}
        whole = {digest: photo for digest, photo in encoded.items() if digest not in pooled.reasons}
        pooled.sketches |= {digest: photo.sketch for digest, photo in whole.items()}
        if vocabulary and whole:
            embeddings = np.array([plain[digest].features["siglip2"] for digest in whole])
            pooled.seen.update(zip(whole, vocabulary.see(embeddings), strict=True))
        for digest in some:
            yield digest, np.concatenate([*whole[digest].features.values()]) if digest in whole else None
