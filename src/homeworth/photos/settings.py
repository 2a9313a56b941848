"""How photos become features. Settings come from strangers' model files too, so every field is checked."""

import hashlib
import re
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos.views import parse_views
from homeworth.photos.weights import TRANSFORMERS, describe_weights, looks_like_path, pin_revision

SIZE, FAST_SIZE = 224, 182
FAST_ENCODER = "dinov2"
# No slash and no colon: timm would take such a name for a folder, or for anyone's repository.
NAME = re.compile(r"[a-z0-9_]{1,80}(\.[A-Za-z0-9_-]{1,80})?")
PIN = re.compile(NAME.pattern + r"@[0-9a-f]{40}")
LAYER = re.compile(r"[A-Za-z0-9_.,]{1,100}")
NICKNAMES = {
    **{published.repository: name for name, published in TRANSFORMERS.items()},
    "dinov2-small": "dinov2",
    "siglip": "siglip2",
    "vgg": "vgg16",
    "inception": "inception_v3",
}


@dataclass(frozen=True)
class PhotoSettings:
    """Which encoder sees the photos, and how."""

    encoder: str = "siglip2"  # or several, joined by +
    size: int = SIZE  # each encoder's input, on a scale where 224 is its usual one
    views: str = "whole"
    layer: str | None = None
    weights: str | None = None  # a file that stands in for the published weights
    weights_hash: str | None = None  # its SHA-256: no other file is ever parsed
    pins: str = ""  # for each encoder, by +: a timm model's full name and revision, as NAME.TAG@COMMIT

    def __post_init__(self) -> None:
        optional = [text for text in (self.layer, self.weights) if text is not None]
        texts = (self.encoder, self.views, self.pins, *optional)
        if not all(isinstance(text, str) for text in texts) or type(self.size) is not int:
            raise HomeworthError("The photo settings are damaged. Fit the model again.")
        if len(self.names) > 4 or len(set(self.names)) < len(self.names):
            raise HomeworthError(f"Cannot join {self.encoder!r}: name at most four encoders, each once.")
        if not all(NAME.fullmatch(name) for name in self.names):
            raise HomeworthError(
                f"There is no encoder named {self.encoder!r}. Choose siglip2, dinov2, clip, "
                "a timm model or a folder of weights."
            )
        if not 56 <= self.size <= 448:
            raise HomeworthError(f"A photo size of {self.size} is outside 56 to 448. Fit the model again.")
        if self.layer is not None and not LAYER.fullmatch(self.layer):
            raise HomeworthError(f"There is no layer named {self.layer!r}. Give a name such as conv5, or 11.")
        if self.weights is not None and len(self.names) > 1:
            raise HomeworthError("One file of weights cannot serve joined encoders. Name one encoder.")
        if (self.weights, self.weights_hash) != (None, None) and not (
            self.weights and re.fullmatch(r"[0-9a-f]{64}", str(self.weights_hash))
        ):
            raise HomeworthError("The photo settings name weights without their hash. Fit the model again.")
        if not all(PIN.fullmatch(pin) for pin in self.pins.split("+") if pin):
            raise HomeworthError("The photo settings name a damaged revision. Fit the model again.")
        parse_views(self.views)

    @classmethod
    def choose(
        cls,
        encoder: PathLike | None = None,
        *,
        fast: bool = False,
        views: str | None = None,
        layer: str | None = None,
        weights: PathLike | None = None,
    ) -> "PhotoSettings":
        """Settings from a user's options. `encoder` is a name, names joined by +, or a folder of weights."""
        typed = None if encoder is None else str(encoder).strip()
        names = [NICKNAMES.get(part.strip(), part.strip()) for part in typed.split("+")] if typed else []
        names = [name.removeprefix("timm/") for name in names]
        names = [name if "." in name else NICKNAMES.get(name.lower(), name.lower()) for name in names]
        if typed and not set(names) <= set(TRANSFORMERS) and looks_like_path(typed, "+".join(names)):
            if weights is not None:
                raise HomeworthError(f"{typed} holds weights already. Leave out --weights.")
            names, weights = [], typed
        settings = cls(size=FAST_SIZE if fast else SIZE, views=views or cls.views, layer=layer or None)
        if weights is None:
            settings = replace(settings, encoder="+".join(names) or (FAST_ENCODER if fast else cls.encoder))
            pins = ["" if name in TRANSFORMERS else pin_revision(name) for name in settings.names]
            return replace(settings, pins="+".join(pins) if any(pins) else "")
        found = describe_weights(weights)
        if not names and not found.encoder:
            raise HomeworthError(
                f"Cannot tell which network {weights} is for. Give --encoder NAME --weights FILE."
            )
        name = "+".join(names) or found.encoder
        return replace(settings, encoder=name, weights=found.place, weights_hash=found.digest)

    @property
    def names(self) -> list[str]:
        """The encoders whose features stand side by side."""
        return self.encoder.split("+")

    def pin(self, name: str) -> str:
        """The published weights of a timm model, as NAME.TAG@COMMIT, or "" where none were recorded."""
        return dict(zip(self.names, self.pins.split("+"), strict=False)).get(name, "")

    def to_json(self) -> dict[str, Any]:
        """Plain data, for the model file."""
        return asdict(self)

    @classmethod
    def from_json(cls, data: Any) -> "PhotoSettings":
        """The settings that `to_json` wrote."""
        if not isinstance(data, dict) or not set(data) <= {known.name for known in fields(cls)}:
            raise HomeworthError("The photo settings are damaged, or come from a newer homeworth.")
        return cls(**data)


@dataclass(frozen=True, eq=False)
class Encoding:
    """Settings, and the weights that fine-tuning changed, named `ENCODER.BLOCK.WEIGHT`."""

    settings: PhotoSettings = field(default_factory=PhotoSettings)
    tuned: dict[str, NDArray[Any]] = field(default_factory=dict)

    def tuned_for(self, name: str) -> dict[str, NDArray[Any]]:
        """One encoder's changed weights, named `BLOCK.WEIGHT`."""
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): value for key, value in self.tuned.items() if key.startswith(prefix)
        }

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """For each encoder, a hash of all that its features depend on, but for the photo and the view."""
        prints, settings = {}, self.settings
        for name in settings.names:
            digest = hashlib.sha256(
                repr((name, settings.size, settings.layer, settings.weights_hash)).encode()
                + settings.pin(name).encode()
            )
            for key, value in sorted(self.tuned_for(name).items()):
                digest.update(key.encode() + np.asarray(value, np.float32).tobytes())
            prints[name] = digest.hexdigest()
        return prints
