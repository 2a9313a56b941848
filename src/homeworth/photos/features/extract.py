"""From files to each photo's features, through the cache and the workers."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homeworth import devices, workers
from homeworth.notices import Notice
from homeworth.photos.features.cache import FeatureCache
from homeworth.photos.features.framing import SKETCH, Job, Part, frame_photos
from homeworth.photos.networks.encoders import load_encoder, run_encoder
from homeworth.photos.pace import Pace
from homeworth.photos.settings import Encoding
from homeworth.photos.views import parse_views

CHUNK = 8  # photos in one piece of work, on a processor
THREADS = min(8, workers.cores() + 1)
DECODERS = min(24, max(1, workers.cores() - 2))  # processes that feed a GPU


@dataclass(frozen=True)
class Encoded:
    """One photo's features by each encoder, and its sketch."""

    features: dict[str, NDArray[np.float32]]
    sketch: bytes


def encode_photos(files: Mapping[str, Path], encoding: Encoding) -> Iterator[tuple[str, Encoded | Notice]]:
    """For each digest and its file, in order: the photo's features, or why it has none."""
    names, views = encoding.settings.names, parse_views(encoding.settings.views)
    parts = [(name, view) for name in names for view in views]
    caches = [FeatureCache(f"{encoding.fingerprints[name]} {view}") for name, view in parts]
    lacking = {digest: [at for at, cache in enumerate(caches) if digest not in cache] for digest in files}

    def job(digest: str, wanted: list[int]) -> Job:
        return Job(os.path.abspath(files[digest]), digest, [parts[at] for at in wanted])

    computed = _compute(encoding, [job(digest, wanted) for digest, wanted in lacking.items() if wanted])
    for digest, wanted in lacking.items():
        entries = [None if at in wanted else cache.get(digest) for at, cache in enumerate(caches)]
        new = next(computed) if wanted else []
        damaged = [at for at, entry in enumerate(entries) if not entry and at not in wanted]
        if damaged and not isinstance(new, Notice):
            [again] = _do_chunk(encoding, 1, [job(digest, damaged)])
            new = again if isinstance(again, Notice) else new + again
        if isinstance(new, Notice):
            yield digest, new
            continue
        for at, entry in zip(wanted + damaged, new, strict=True):
            entries[at] = entry
            caches[at].put(digest, entry)
        yield digest, _read([entry for entry in entries if entry], names)


def _read(entries: list[bytes], names: list[str]) -> Encoded:
    """The entries are in the order of the encoders, and within each in that of the views."""
    vectors = [np.frombuffer(entry, "<f4", offset=SKETCH**2) for entry in entries]
    if (views := len(entries) // len(names)) > 1:
        vectors = [np.mean(vectors[at : at + views], axis=0) for at in range(0, len(entries), views)]
    return Encoded(dict(zip(names, vectors, strict=True)), entries[0][: SKETCH**2])


def _compute(encoding: Encoding, jobs: list[Job]) -> Iterator[list[bytes] | Notice]:
    """Each thread decodes a chunk and then runs it, so that decoding overlaps the network's work."""
    passes = sum(len(job.parts) for job in jobs)
    size, threads = (devices.GPU_BATCH, DECODERS + 4) if devices.gpu_for(passes) else (CHUNK, THREADS)
    if not workers.on_cluster():
        for name in encoding.settings.names:  # here, so that the caller hears of a download
            load_encoder(encoding, name, passes)
    chunks = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    pace = Pace(
        "Encoding photos", len(jobs), Notice("photos.encoding", photos=len(jobs)), warm_up=threads * size
    )
    work = functools.partial(_do_chunk, encoding, passes)
    for number, results in enumerate(workers.spread(work, chunks, threads=threads)):
        pace.reached(number * size + len(results))
        yield from results


def _do_chunk(encoding: Encoding, passes: int, jobs: Sequence[Job]) -> list[list[bytes] | Notice]:
    """For each job, a cache entry for each of its parts. `passes` is the size of the whole work."""
    parts: list[Part] = list(dict.fromkeys(part for job in jobs for part in job.parts))
    encoders = {name: load_encoder(encoding, name, passes) for name, _ in parts}
    frames = {(name, view): encoders[name].frame(view) for name, view in parts}
    framed = frame_photos(jobs, frames, DECODERS if devices.gpu_for(passes) else 0)
    features = {
        part: dict(zip(wanting, run_encoder(encoders[part[0]], pictures).astype("<f4"), strict=True))
        for part, (wanting, pictures) in framed.batches.items()
    }
    return [
        sketch
        if isinstance(sketch, Notice)
        else [sketch + features[part][at].tobytes() for part in job.parts]
        for at, (job, sketch) in enumerate(zip(jobs, framed.sketches, strict=True))
    ]
