"""DINOv2 and CLIP as encoders, on a GPU where JAX finds one."""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from homeworth.errors import HomeworthError
from homeworth.photos.networks import vit
from homeworth.photos.networks.vit_files import read_transformer
from homeworth.photos.settings import Encoding, PhotoSettings
from homeworth.photos.views import Pixels, View
from homeworth.photos.weights import own_weights, published_weights

# CLIP's patches are coarse and few, so it can afford a larger frame, and gains from one.
WIDENING = {"dinov2": 1, "clip": 9 / 7}


def load_transformer(settings: PhotoSettings, name: str) -> vit.Transformer:
    """The network's weights before any tuning, in float32."""
    if settings.weights and settings.weights_hash:
        return read_transformer(own_weights(settings.weights, settings.weights_hash), name)
    return read_transformer(published_weights(name), name)


@functools.partial(jax.jit, static_argnames=("design", "with_patches"))
def pool(tokens: jax.Array, head: vit.Weights, design: vit.Design, with_patches: bool) -> jax.Array:
    """The class token, and beside it the mean of the patches."""
    tokens = vit.finish(tokens, head, design)
    return jnp.concatenate([tokens[:, 0], tokens[:, 1:].mean(1)], axis=1) if with_patches else tokens[:, 0]


class JaxEncoder:
    """Features are read after the last block, or after each block that `layer` numbers."""

    def __init__(self, encoding: Encoding, name: str, precision: str | None = None) -> None:
        network = load_transformer(encoding.settings, name)
        self.name, self.size, self.design = name, encoding.settings.size, network.design
        self.precision = precision or vit.quickest_precision()
        self.layers = _layers(encoding.settings.layer, name, len(network.blocks))
        self.batch = 4 if jax.default_backend() == "cpu" else 32
        self.with_patches = name == "dinov2"  # CLIP was trained on its class token alone
        self.stem = vit.on_device(network.stem, self.precision)
        self.head = vit.on_device(network.head, self.precision)
        blocks = _with_tuning(network.blocks, encoding.tuned_for(name))[: self.layers[-1]]
        self.blocks = [vit.on_device(block, self.precision) for block in blocks]
        self._places = functools.cache(functools.partial(vit.places_for, network.places))

    def frame(self, view: View) -> tuple[int, int]:
        """Four by three, as most photos are, in whole patches."""
        patch = self.design.patch
        long = self.size * view.scale * (1 if view.square else WIDENING[self.name]) / patch
        return patch * max(1, round(long)), patch * max(1, round(long if view.square else 0.75 * long))

    def tokens(self, pictures: Sequence[Pixels], depth: int) -> jax.Array:
        """Pictures by tokens by width, after the first `depth` blocks."""
        patch = self.design.patch
        patches = np.stack([vit.cut_patches(pixels, patch) for pixels in pictures])
        places = np.stack(
            [self._places(len(pixels) // patch, len(pixels[0]) // patch) for pixels in pictures]
        )
        tokens = vit.embed(patches, places, self.stem, self.design)
        for block in self.blocks[:depth]:
            tokens = vit.block(tokens, block, self.design)
        return tokens

    def encode(self, pictures: Sequence[Pixels]) -> NDArray[np.float32]:
        """Pictures by features."""
        tokens, features = self.tokens(pictures, 0), []
        for number, block in enumerate(self.blocks, 1):
            tokens = vit.block(tokens, block, self.design)
            if number in self.layers:
                features.append(pool(tokens, self.head, self.design, self.with_patches))
        return np.hstack(features)

    def feature_maps(self, pixels: Pixels) -> NDArray[np.float32]:
        """Each channel of the last block's patch tokens, laid out as the patches are."""
        tokens = vit.finish(self.tokens([pixels] * self.batch, len(self.blocks)), self.head, self.design)
        return np.asarray(tokens)[0, 1:].T.reshape(tokens.shape[-1], len(pixels) // self.design.patch, -1)


def _layers(layer: str | None, name: str, depth: int) -> list[int]:
    typed = (layer or str(depth)).split(",")
    if not all(part.isdecimal() and 1 <= int(part) <= depth for part in typed):
        raise HomeworthError(
            f"{name} has no layer {layer}. Give a block from 1 to {depth}, or several: 1,{depth}."
        )
    return sorted({int(part) for part in typed})


def _with_tuning(blocks: list[vit.Weights], tuned: dict[str, NDArray[np.float32]]) -> list[vit.Weights]:
    known = {f"{at}.{name}": value for at, block in enumerate(blocks) for name, value in block.items()}
    if any(key not in known or known[key].shape != value.shape for key, value in tuned.items()):
        raise HomeworthError("The model's fine-tuned weights do not fit its encoder. Tune it again.")
    return [
        {name: tuned.get(f"{at}.{name}", value) for name, value in block.items()}
        for at, block in enumerate(blocks)
    ]
