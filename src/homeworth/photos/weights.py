"""Where an encoder's weights are: published ones, downloaded on first use, or a file that the user names."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from homeworth.errors import HomeworthError
from homeworth.files import PathLike

log = logging.getLogger(__name__)

ENDINGS = (".safetensors", ".pth", ".pt", ".bin")


@dataclass(frozen=True)
class Published:
    """Weights on huggingface.co. The revision is pinned, so that a saved model always gets the same ones."""

    repository: str
    file: str
    revision: str
    megabytes: int
    telltale: str  # a tensor that only this kind of network has


TRANSFORMERS = {
    "dinov2": Published(
        "facebook/dinov2-small",
        "model.safetensors",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        88,
        "encoder.layer.0.layer_scale1.lambda1",
    ),
    "clip": Published(
        "timm/vit_base_patch32_clip_224.openai",
        "open_clip_model.safetensors",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        605,
        "visual.class_embedding",
    ),
}


@dataclass(frozen=True)
class OwnWeights:
    """A user's file of weights."""

    place: str  # with ~ for the home folder, whose name is often its owner's
    digest: str
    encoder: str  # "" where the file does not tell


def published_weights(name: str) -> Path:
    """The file of dinov2 or clip. The network is used only while the file is not on this machine."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    where = TRANSFORMERS[name]
    if isinstance(kept := try_to_load_from_cache(where.repository, where.file, revision=where.revision), str):
        return Path(kept)
    log.info(
        "Downloading %s (%d MB) from huggingface.co. This happens once.", where.repository, where.megabytes
    )
    try:
        return Path(hf_hub_download(where.repository, where.file, revision=where.revision))
    except Exception as error:  # the hub's client lets through those of its HTTP library
        raise HomeworthError(
            f"Cannot download {where.repository} from huggingface.co ({type(error).__name__}). Check the "
            f"connection, or fetch its {where.file} elsewhere and fit with --encoder FOLDER."
        ) from error


def looks_like_path(typed: str, as_name: str) -> bool:
    """Whether what was typed as an encoder means a folder or a file, and not a published network."""
    path = Path(typed).expanduser()
    return "/" in as_name or "\\" in as_name or path.suffix in ENDINGS or bool(_files_at(path))


def describe_weights(given: PathLike) -> OwnWeights:
    """Find the weights in a file or a folder."""
    files = _files_at(Path(given).expanduser().absolute())
    if not files:
        raise HomeworthError(
            f"There are no weights at {given}. Name a .safetensors or .pth file, or its folder."
        )
    file = files[0]
    place = "~" / file.relative_to(Path.home()) if file.is_relative_to(Path.home()) else file
    return OwnWeights(str(place), _digest(file), _encoder_of(file))


def own_weights(place: str, digest: str) -> Path:
    """The file that a model was fitted with: under $HOMEWORTH_WEIGHTS, or else where it was then.

    `place` may come from a stranger. So it must be a local file with the ending of weights, and it is
    parsed only if it has the hash that the model states.
    """
    moved = os.environ.get("HOMEWORTH_WEIGHTS")
    files = _files_at(Path(moved).expanduser()) if moved else []
    local = not place.replace("\\", "/").startswith(("//", "/?")) and "\0" not in place
    if local and place.endswith(ENDINGS) and os.path.isfile(then := os.path.expanduser(place)):
        files.append(Path(then))
    for file in files:
        if _digest(file) == digest:
            return file
    raise HomeworthError(
        f"This model needs the encoder weights that were at {place}, and they are missing or have changed. "
        "Set HOMEWORTH_WEIGHTS to a copy of that file, or fit again."
    )


def _files_at(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if os.path.isdir(path) else [path]
    return [file for ending in ENDINGS for file in files if file.suffix == ending and os.path.isfile(file)]


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise HomeworthError(f"Cannot read the weights {file}: {error.strerror}.") from error


def _encoder_of(file: Path) -> str:
    from safetensors import SafetensorError, safe_open

    try:
        if file.suffix == ".safetensors":
            with safe_open(file, "np") as tensors:
                names = set(tensors.keys())
            if known := [name for name, published in TRANSFORMERS.items() if published.telltale in names]:
                return known[0]
        config = file.with_name("config.json")
        return str(json.loads(config.read_bytes()).get("architecture", "")) if config.is_file() else ""
    except (SafetensorError, OSError, ValueError, AttributeError) as error:
        raise HomeworthError(f"The weights at {file} are damaged ({error}). Download them again.") from error
