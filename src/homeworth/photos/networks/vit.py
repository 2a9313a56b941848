"""A vision transformer in JAX. SigLIP, DINOv2 and CLIP differ only in their weights, heads and constants.

A block is compiled once, and called for each layer. On a processor that is twice as quick as `lax.scan`
over stacked weights, and it compiles in a quarter of a second.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

Weights = dict[str, Any]  # matrices are inputs by outputs, and vectors are single rows

ACTIVATIONS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "gelu": functools.partial(jax.nn.gelu, approximate=False),
    "tanh_gelu": functools.partial(jax.nn.gelu, approximate=True),
    "quick_gelu": lambda values: values * jax.nn.sigmoid(1.702 * values),
}


@dataclass(frozen=True)
class VitConfig:
    """The architecture's constants, which are static arguments of the compiled functions."""

    patch: int
    heads: int
    epsilon: float
    activation: str
    mean: tuple[float, float, float]
    spread: tuple[float, float, float]


@dataclass(frozen=True)
class Transformer:
    """A network's weights: before the blocks, in each block, and after them."""

    config: VitConfig
    stem: Weights
    places: NDArray[np.float32]  # position embeddings: any class token's, then a square grid's
    blocks: list[Weights]
    head: Weights


def quickest_precision(device: Any) -> str:
    """bfloat16 where the hardware multiplies in it, which doubles the speed; else float32."""
    if device.platform != "cpu":
        return "bfloat16"
    processor = Path("/proc/cpuinfo")
    return "bfloat16" if processor.exists() and "avx512_bf16" in processor.read_text() else "float32"


def on_device(weights: Weights, precision: str, device: Any) -> Weights:
    """Matrices in `precision`. Vectors, like every sum, stay in float32."""
    return {
        name: jax.device_put(value.astype(jnp.dtype(precision if len(value) > 1 else "float32")), device)
        for name, value in weights.items()
    }


def places_for(places: NDArray[np.float32], rows: int, columns: int) -> NDArray[np.float32]:
    """The position embeddings, stretched over a grid of patches."""
    side = math.isqrt(len(places))
    first = len(places) - side**2
    grid = places[first:].reshape(side, side, -1)
    grid = np.einsum("ry,cx,yxd->rcd", _cubic(side, rows), _cubic(side, columns), grid, optimize=True)
    return np.concatenate([places[:first], grid.reshape(rows * columns, -1)]).astype(np.float32)


def _cubic(old: int, new: int) -> NDArray[np.float64]:
    """The resampling matrix that the networks were trained with. JAX's own cubic has another kernel."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    gap = np.abs(centres[:, None] - taps)
    share = np.where(gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4))
    matrix = np.zeros((new, old))
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1).astype(int)), share)
    return matrix


def _linear(values: jax.Array, weights: Weights, name: str) -> jax.Array:
    matrix = weights[name]
    product = jnp.dot(values.astype(matrix.dtype), matrix, preferred_element_type=jnp.float32)
    return product + weights[f"{name}_bias"]


def _norm(values: jax.Array, weights: Weights, name: str, config: VitConfig) -> jax.Array:
    centred = values - values.mean(-1, keepdims=True)
    scaled = centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + config.epsilon)
    return scaled * weights[name] + weights[f"{name}_bias"]


def _patches(levels: jax.Array, rows: int, columns: int, patch: int) -> jax.Array:
    cut = levels.reshape(len(levels), rows, patch, columns, patch * 3).swapaxes(2, 3)
    return cut.reshape(len(levels), rows * columns, -1)


@functools.partial(jax.jit, static_argnames=("grid", "config"))
def embed(
    levels: jax.Array,
    upright: jax.Array,
    places: jax.Array,
    stem: Weights,
    grid: tuple[int, int],
    config: VitConfig,
) -> jax.Array:
    """Pictures by tokens by width. A picture is one row of `levels`, so that wide and upright ones mix.

    `grid` has the patches along the short side and the long one, and `places` the position embeddings
    of a wide picture and of an upright one. The class token, if there is one, comes first.
    """
    wide, tall = (_patches(levels, *shape, config.patch) for shape in (grid, grid[::-1]))
    patches = jnp.where(upright[:, None, None], tall, wide)
    count, _, values = patches.shape
    mean, spread = (
        np.tile(np.array(part, np.float32), (1, values // 3)) for part in (config.mean, config.spread)
    )
    tokens = _linear((patches.reshape(-1, values).astype(jnp.float32) / 255 - mean) / spread, stem, "patch")
    width = tokens.shape[-1]
    tokens = tokens.reshape(count, -1, width)
    if "class" in stem:
        tokens = jnp.concatenate([jnp.broadcast_to(stem["class"][None], (count, 1, width)), tokens], axis=1)
    tokens += places[upright.astype(jnp.int32)]
    if "norm" in stem:
        tokens = _norm(tokens.reshape(-1, width), stem, "norm", config).reshape(tokens.shape)
    return tokens


@functools.partial(jax.jit, static_argnames="config")
def block(tokens: jax.Array, weights: Weights, config: VitConfig) -> jax.Array:
    """Attention, then a perceptron, each added to the tokens."""
    count, length, width = tokens.shape
    precision = weights["qkv"].dtype
    flat = tokens.reshape(-1, width)
    mixed = _linear(_norm(flat, weights, "norm1", config), weights, "qkv").astype(precision)
    query, key, value = mixed.reshape(count, length, 3, config.heads, -1).transpose(2, 0, 3, 1, 4)
    match = jnp.einsum("bhqd,bhkd->bhqk", query, key, preferred_element_type=jnp.float32)
    match = jnp.exp((match - jax.lax.stop_gradient(match.max(-1, keepdims=True))) * query.shape[-1] ** -0.5)
    seen = jnp.einsum("bhqk,bhkd->bhqd", match.astype(precision), value, preferred_element_type=jnp.float32)
    seen = (seen / match.sum(-1, keepdims=True)).transpose(0, 2, 1, 3).reshape(-1, width)
    flat = flat + _linear(seen, weights, "out") * weights.get("gain1", 1)
    return _perceive(flat, weights, config).reshape(tokens.shape)


def _perceive(flat: jax.Array, weights: Weights, config: VitConfig) -> jax.Array:
    wide = ACTIVATIONS[config.activation](_linear(_norm(flat, weights, "norm2", config), weights, "up"))
    return flat + _linear(wide, weights, "down") * weights.get("gain2", 1)


@functools.partial(jax.jit, static_argnames="config")
def finish(values: jax.Array, head: Weights, config: VitConfig) -> jax.Array:
    """The tokens after the network's last normalisation."""
    return _norm(values.reshape(-1, values.shape[-1]), head, "norm", config).reshape(values.shape)


@functools.partial(jax.jit, static_argnames="config")
def pool_by_attention(tokens: jax.Array, head: Weights, config: VitConfig) -> jax.Array:
    """SigLIP's head. Its one query is already in `probe`, and only the pooled tokens get values."""
    values = finish(tokens, head, config)
    count, _, width = values.shape
    shares = jax.nn.softmax(values @ head["probe"], axis=1)
    pooled = jnp.einsum("bth,btw->bhw", shares, values)
    seen = jnp.einsum("bhw,whd->bhd", pooled, head["value"].reshape(width, config.heads, -1))
    return _perceive(_linear(seen.reshape(count, width) + head["value_bias"], head, "out"), head, config)
