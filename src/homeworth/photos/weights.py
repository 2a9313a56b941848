"""Where an encoder's weights are: published ones, or a file that the user names."""

import functools
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homeworth.errors import HomeworthError
from homeworth.files import PathLike

ENDINGS = (".safetensors", ".pth", ".pt", ".bin")
HUB = "huggingface.co"


@dataclass(frozen=True)
class Published:
    """Weights on huggingface.co. The revision is pinned, so that a saved model always gets the same ones."""

    repository: str
    file: str
    revision: str
    prefix: str  # of the tensors that are downloaded
    digest: str  # the SHA-256 of their bytes
    megabytes: int
    telltale: str  # the end of a tensor's name that only this kind of network has
    features: int


TRANSFORMERS = {
    "siglip2": Published(
        repository="google/siglip2-base-patch16-224",
        file="model.safetensors",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        prefix="vision_model.",
        digest="18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
        megabytes=372,
        telltale="head.probe",
        features=1536,
    ),
    "dinov2": Published(
        repository="facebook/dinov2-small",
        file="model.safetensors",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        prefix="",
        digest="b1820a25d8ef5e4c63a42f8f534586d66ec4b5e7d44c7c01598dff6b292c121e",
        megabytes=88,
        telltale="encoder.layer.0.layer_scale1.lambda1",
        features=768,
    ),
    "clip": Published(
        repository="timm/vit_base_patch32_clip_224.openai",
        file="open_clip_model.safetensors",
        revision="a6f597a30f7b82c51704746581f9a4e41421e878",
        prefix="visual.",
        digest="b6854c87c3233ee5d640ef924518de5c8c783a6717382d2d63a4e9b4e32c555d",
        megabytes=351,
        telltale="visual.class_embedding",
        features=768,
    ),
}


@dataclass(frozen=True)
class OwnWeights:
    """A user's file of weights."""

    place: str  # with ~ for the home folder, whose name is often its owner's
    digest: str
    encoder: str  # "" where the file does not tell


def pin_revision(name: str) -> str:
    """Today's weights of a timm model, as NAME.TAG@COMMIT. It is "" for any other name."""
    try:
        import timm
    except ImportError:  # loading the encoder says what to install
        return ""
    from huggingface_hub import hf_hub_download

    try:
        published = timm.models.get_pretrained_cfg(name)
    except RuntimeError as error:
        raise HomeworthError("photos.no_timm_weights", encoder=name, cause=str(error)) from error
    if published is None or not published.hf_hub_id:
        return ""
    try:
        snapshot = Path(hf_hub_download(published.hf_hub_id, published.hf_hub_filename or "config.json"))
    except Exception as error:  # the hub's client lets through those of its HTTP library
        source, cause = f"{HUB}/{published.hf_hub_id}", type(error).__name__
        raise HomeworthError(
            "photos.no_published_weights", encoder=name, source=source, cause=cause
        ) from error
    return f"{published.architecture}.{published.tag}@{snapshot.parent.name}"


def looks_like_path(typed: str, as_name: str) -> bool:
    """Whether what was typed as an encoder means a folder or a file, and not a published network."""
    path = Path(typed).expanduser()
    return "/" in as_name or "\\" in as_name or path.suffix in ENDINGS or bool(_files_at(path))


def describe_weights(given: PathLike) -> OwnWeights:
    """Find the weights in a file or a folder."""
    files = _files_at(Path(given).expanduser().absolute())
    if not files:
        raise HomeworthError("photos.no_weights", path=given)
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
    raise HomeworthError("photos.moved_weights", path=place)


def _files_at(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if os.path.isdir(path) else [path]
    return [file for ending in ENDINGS for file in files if file.suffix == ending and os.path.isfile(file)]


def _digest(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise HomeworthError("photos.unreadable_weights", path=file, cause=error.strerror) from error


def _encoder_of(file: Path) -> str:
    from safetensors import SafetensorError, safe_open

    try:
        if file.suffix == ".safetensors":
            with safe_open(file, "np") as tensors:
                names = set(tensors.keys())
            for encoder, published in TRANSFORMERS.items():
                if any(name.endswith(published.telltale) for name in names):
                    return encoder
        config = file.with_name("config.json")
        return str(json.loads(config.read_bytes()).get("architecture", "")) if config.is_file() else ""
    except (SafetensorError, OSError, ValueError, AttributeError) as error:
        raise HomeworthError("photos.damaged_weights", path=file, cause=str(error)) from error


@functools.cache
def read_probe(place: str, digest: str) -> NDArray[np.float32]:
    """The query of SigLIP's head in a user's file. It is small, and tells one training from another."""
    from safetensors import safe_open

    with safe_open(own_weights(place, digest), "np") as tensors:
        names = [name for name in set(tensors.keys()) if name.endswith(TRANSFORMERS["siglip2"].telltale)]
        return tensors.get_tensor(names[0]).astype(np.float32).ravel() if names else np.zeros(0, np.float32)
