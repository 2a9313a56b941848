"""A vision transformer in JAX. DINOv2 and CLIP differ only in their weights and in a few constants.

One block is compiled and called once a layer. On a processor that is twice as quick as `lax.scan`
over stacked weights, and it compiles in a quarter of a second.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

Weights = dict[str, Any]  # matrices are inputs by outputs, and vectors are single rows


@dataclass(frozen=True)
class Design:
    """What the compiled code depends on."""

    patch: int
    heads: int
    epsilon: float
    quick_gelu: bool
    mean: tuple[float, float, float]
    spread: tuple[float, float, float]


@dataclass(frozen=True)
class Transformer:
    """A network's weights: before the blocks, in each block, and after them."""

    design: Design
    stem: Weights
    places: NDArray[np.float32]  # position embeddings: the class token's, then a square grid's
    blocks: list[Weights]
    head: Weights


@functools.cache
def quickest_precision() -> str:
    """bfloat16 where the hardware multiplies in it, which doubles the speed; else float32."""
    if jax.default_backend() != "cpu":
        return "bfloat16"
    processor = Path("/proc/cpuinfo")
    return "bfloat16" if processor.exists() and "avx512_bf16" in processor.read_text() else "float32"


def on_device(weights: Weights, precision: str) -> Weights:
    """Matrices in `precision`. Vectors, like every sum, stay in float32."""
    return {
        name: jax.device_put(value.astype(jnp.dtype(precision if len(value) > 1 else "float32")))
        for name, value in weights.items()
    }


def places_for(places: NDArray[np.float32], rows: int, columns: int) -> NDArray[np.float32]:
    """The position embeddings, stretched over a grid of patches."""
    side = round((len(places) - 1) ** 0.5)
    grid = places[1:].reshape(side, side, -1)
    grid = np.einsum("ry,cx,yxd->rcd", _cubic(side, rows), _cubic(side, columns), grid, optimize=True)
    return np.concatenate([places[:1], grid.reshape(rows * columns, -1)]).astype(np.float32)


def _cubic(old: int, new: int) -> NDArray[np.float64]:
    """The resampling matrix that the networks were trained with. JAX's own cubic has another kernel."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    gap = np.abs(centres[:, None] - taps)
    share = np.where(gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4))
    matrix = np.zeros((new, old))
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1).astype(int)), share)
    return matrix


def cut_patches(pixels: NDArray[np.uint8], patch: int) -> NDArray[np.uint8]:
    """A picture as patches by values. Upright and wide pictures then share their compiled code."""
    rows, columns = pixels.shape[0] // patch, pixels.shape[1] // patch
    return pixels.reshape(rows, patch, columns, patch, 3).swapaxes(1, 2).reshape(rows * columns, -1)


def _linear(values: jax.Array, weights: Weights, name: str) -> jax.Array:
    matrix = weights[name]
    product = jnp.dot(values.astype(matrix.dtype), matrix, preferred_element_type=jnp.float32)
    return product + weights[f"{name}_bias"]


def _norm(values: jax.Array, weights: Weights, name: str, design: Design) -> jax.Array:
    centred = values - values.mean(-1, keepdims=True)
    scaled = centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + design.epsilon)
    return scaled * weights[name] + weights[f"{name}_bias"]


@functools.partial(jax.jit, static_argnames="design")
def embed(patches: jax.Array, places: jax.Array, stem: Weights, design: Design) -> jax.Array:
    """Pictures by patches by values, to pictures by tokens by width. The class token comes first."""
    count, _, values = patches.shape
    mean, spread = (
        np.tile(np.array(part, np.float32), (1, values // 3)) for part in (design.mean, design.spread)
    )
    tokens = _linear((patches.reshape(-1, values).astype(jnp.float32) / 255 - mean) / spread, stem, "patch")
    width = tokens.shape[-1]
    first = jnp.broadcast_to(stem["class"][None], (count, 1, width))
    tokens = jnp.concatenate([first, tokens.reshape(count, -1, width)], axis=1) + places
    if "norm" in stem:
        return _norm(tokens.reshape(-1, width), stem, "norm", design).reshape(tokens.shape)
    return tokens


@functools.partial(jax.jit, static_argnames="design")
def block(tokens: jax.Array, weights: Weights, design: Design) -> jax.Array:
    """Attention, then a perceptron, each added to the tokens."""
    count, length, width = tokens.shape
    precision = weights["qkv"].dtype
    flat = tokens.reshape(-1, width)
    mixed = _linear(_norm(flat, weights, "norm1", design), weights, "qkv").astype(precision)
    query, key, value = mixed.reshape(count, length, 3, design.heads, -1).transpose(2, 0, 3, 1, 4)
    match = jnp.einsum("bhqd,bhkd->bhqk", query, key, preferred_element_type=jnp.float32)
    match = jnp.exp((match - jax.lax.stop_gradient(match.max(-1, keepdims=True))) * query.shape[-1] ** -0.5)
    seen = jnp.einsum("bhqk,bhkd->bhqd", match.astype(precision), value, preferred_element_type=jnp.float32)
    seen = (seen / match.sum(-1, keepdims=True)).transpose(0, 2, 1, 3).reshape(-1, width)
    flat = flat + _linear(seen, weights, "out") * weights["gain1"]
    wide = _linear(_norm(flat, weights, "norm2", design), weights, "up")
    wide = wide * jax.nn.sigmoid(1.702 * wide) if design.quick_gelu else jax.nn.gelu(wide, approximate=False)
    return (flat + _linear(wide, weights, "down") * weights["gain2"]).reshape(tokens.shape)


@functools.partial(jax.jit, static_argnames="design")
def finish(tokens: jax.Array, head: Weights, design: Design) -> jax.Array:
    """The tokens after the network's last normalisation."""
    return _norm(tokens.reshape(-1, tokens.shape[-1]), head, "norm", design).reshape(tokens.shape)
