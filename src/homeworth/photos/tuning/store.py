"""What fine-tuning keeps on disk, so that it needs little memory and resumes after an interruption."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from homeworth import progress
from homeworth.arrays import Ints
from homeworth.files import atomic_path, cache_folder
from homeworth.notices import warn
from homeworth.photos.decode import load_photo
from homeworth.photos.features.extract import THREADS
from homeworth.photos.features.framing import WORKING_SIZE
from homeworth.photos.networks.encoders import pixels_of
from homeworth.photos.networks.jax_encoder import JaxEncoder
from homeworth.photos.views import View

SHARD = 128  # photos in a file


@contextlib.contextmanager
def run_folder(fingerprint: str) -> Iterator[Path]:
    """The folder of one run, which the same inputs lead back to."""
    folder = cache_folder() / "tuning" / fingerprint[:24]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        warn("photos.no_resuming", path=folder, cause=error.strerror)
    else:
        yield folder
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        yield Path(temporary)


class FrozenTokens:
    """Each photo's tokens after the blocks that are not tuned. Those blocks run once, and not every epoch."""

    def __init__(self, folder: Path, photos: Sequence[Path], encoder: JaxEncoder, view: View, depth: int):
        def run(batch: Sequence[Path]) -> NDArray[np.float16]:
            pictures = [pixels_of(encoder, load_photo(path, WORKING_SIZE), view) for path in batch]
            padded = pictures + pictures[:1] * (encoder.batch - len(batch))
            return np.asarray(encoder.tokens(padded, depth))[: len(batch)].astype(np.float16)

        self.files = [folder / f"tokens-{start}.npy" for start in range(0, len(photos), SHARD)]
        self.shards: list[NDArray[np.float16]] = []
        for number, file in enumerate(self.files):
            progress.report("Running the frozen blocks", number * SHARD, len(photos))
            try:
                self.shards.append(np.load(file, mmap_mode="r"))
            except (OSError, ValueError, EOFError):
                some = photos[number * SHARD : (number + 1) * SHARD]
                batches = [some[at : at + encoder.batch] for at in range(0, len(some), encoder.batch)]
                with ThreadPoolExecutor(THREADS) as threads, atomic_path(file) as temporary:
                    np.save(temporary, np.concatenate(list(threads.map(run, batches))))
                self.shards.append(np.load(file, mmap_mode="r"))

    def __getitem__(self, photos: Ints) -> NDArray[np.float32]:
        return np.stack([self.shards[at // SHARD][at % SHARD] for at in photos], dtype=np.float32)

    def discard(self) -> None:
        """Give the disk space back."""
        self.shards.clear()
        for file in self.files:
            with contextlib.suppress(OSError):
                file.unlink()


def save_state(file: Path, state: Any) -> None:
    """Write a tree of arrays, whole or not at all."""
    with atomic_path(file) as temporary:
        leaves = jax.tree.leaves(state)
        temporary.write_bytes(save({str(at): np.array(leaf, order="C") for at, leaf in enumerate(leaves)}))


def load_state(file: Path, like: Any) -> Any | None:
    """The tree that `save_state` wrote, or None if it is missing or damaged."""
    leaves, shape = jax.tree.flatten(like)
    try:
        arrays = load_file(file)
        return jax.tree.unflatten(shape, [arrays[str(at)] for at in range(len(leaves))])
    except (OSError, SafetensorError, KeyError):
        return None
