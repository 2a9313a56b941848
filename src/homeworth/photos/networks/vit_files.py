"""Reads SigLIP and DINOv2 (as transformers saves them) and CLIP (as OpenCLIP saves it) from safetensors."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from homeworth.errors import HomeworthError
from homeworth.photos.networks.vit import Transformer, VitConfig, Weights

Read = Callable[[str], NDArray[np.float32]]

HEAD_WIDTH = 64  # in every published size of these networks
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
HALVES = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
OPENAI = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)


def read_transformer(file: Path, family: str) -> Transformer:
    """The network in `file`, in NumPy. A config.json beside it may give the number of heads."""
    try:
        described = file.with_name("config.json")
        config = json.loads(described.read_bytes()) if described.is_file() else {}
        with safe_open(file, "np") as tensors:
            names = set(tensors.keys())
            reader = {"siglip2": _siglip, "dinov2": _dinov2, "clip": _clip}[family]
            return reader(lambda name: tensors.get_tensor(name).astype(np.float32, copy=False), names, config)
    except (SafetensorError, OSError, ValueError, TypeError) as error:
        raise HomeworthError("photos.partial_weights", path=file, encoder=family, cause=str(error)) from error


def _layers(read: Read, prefix: str, **sources: str) -> Weights:
    layers = {}
    for name, source in sources.items():
        weight = read(f"{prefix}{source}weight")
        layers[name] = weight.T if weight.ndim == 2 else weight[None]
        layers[f"{name}_bias"] = read(f"{prefix}{source}bias")[None]
    return layers


def _patch_matrix(kernel: NDArray[np.float32]) -> NDArray[np.float32]:
    return kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))


def _side_by_side(three: Weights) -> Weights:
    return {f"qkv{end}": np.hstack([three[part + end] for part in "qkv"]) for end in ("", "_bias")}


def _siglip(whole: Read, names: set[str], config: dict[str, Any]) -> Transformer:
    prefix = "vision_model." if "vision_model.head.probe" in names else ""  # the vision half, saved alone

    def read(name: str) -> NDArray[np.float32]:
        return whole(prefix + name)

    kernel, config = read("embeddings.patch_embedding.weight"), config.get("vision_config", config)
    width = len(kernel)
    heads = int(config.get("num_attention_heads", max(1, width // HEAD_WIDTH)))
    blocks: list[Weights] = []
    while f"{prefix}{(at := f'encoder.layers.{len(blocks)}.')}layer_norm1.weight" in names:
        block = _layers(read, at, norm1="layer_norm1.", out="self_attn.out_proj.")
        block |= _layers(read, at, norm2="layer_norm2.", up="mlp.fc1.", down="mlp.fc2.")
        three = _layers(read, f"{at}self_attn.", q="q_proj.", k="k_proj.", v="v_proj.")
        blocks.append(block | _side_by_side(three))
    head = _layers(read, "", norm="post_layernorm.") | _layers(read, "head.", out="attention.out_proj.")
    head |= _layers(read, "head.", norm2="layernorm.", up="mlp.fc1.", down="mlp.fc2.")
    query, key, value = np.split(read("head.attention.in_proj_weight"), 3)
    query_bias, _, value_bias = np.split(read("head.attention.in_proj_bias"), 3)
    asked = (query @ read("head.probe").ravel() + query_bias).reshape(heads, -1) * (width // heads) ** -0.5
    head["probe"] = np.einsum("hd,hdw->wh", asked, key.reshape(heads, -1, width))
    head |= {"value": value.T, "value_bias": value_bias[None]}
    stem = {"patch": _patch_matrix(kernel), "patch_bias": read("embeddings.patch_embedding.bias")[None]}
    vit_config = VitConfig(
        kernel.shape[-1], heads, float(config.get("layer_norm_eps", 1e-6)), "tanh_gelu", *HALVES
    )
    return Transformer(vit_config, stem, read("embeddings.position_embedding.weight"), blocks, head)


def _dinov2(read: Read, names: set[str], config: dict[str, Any]) -> Transformer:
    kernel = read("embeddings.patch_embeddings.projection.weight")
    blocks: list[Weights] = []
    while f"{(at := f'encoder.layer.{len(blocks)}.')}norm1.weight" in names:
        block = _layers(read, at, norm1="norm1.", out="attention.output.dense.")
        block |= _layers(read, at, norm2="norm2.", up="mlp.fc1.", down="mlp.fc2.")
        block |= _side_by_side(_layers(read, f"{at}attention.attention.", q="query.", k="key.", v="value."))
        blocks.append(block | {f"gain{n}": read(f"{at}layer_scale{n}.lambda1")[None] for n in (1, 2)})
    stem = {
        "patch": _patch_matrix(kernel),
        "patch_bias": read("embeddings.patch_embeddings.projection.bias")[None],
        "class": read("embeddings.cls_token")[0],
    }
    heads = int(config.get("num_attention_heads", max(1, len(kernel) // HEAD_WIDTH)))
    vit_config = VitConfig(
        kernel.shape[-1], heads, float(config.get("layer_norm_eps", 1e-6)), "gelu", *IMAGENET
    )
    places = read("embeddings.position_embeddings")[0]
    return Transformer(vit_config, stem, places, blocks, _layers(read, "", norm="layernorm."))


def _clip(read: Read, names: set[str], config: dict[str, Any]) -> Transformer:
    kernel = read("visual.conv1.weight")
    ones = np.ones((1, len(kernel)), np.float32)
    blocks: list[Weights] = []
    while f"{(at := f'visual.transformer.resblocks.{len(blocks)}.')}ln_1.weight" in names:
        attention = _layers(read, at, norm1="ln_1.", qkv="attn.in_proj_", out="attn.out_proj.")
        perceptron = _layers(read, at, norm2="ln_2.", up="mlp.c_fc.", down="mlp.c_proj.")
        blocks.append(attention | perceptron | {"gain1": ones, "gain2": ones})
    stem = _layers(read, "visual.", norm="ln_pre.") | {
        "patch": _patch_matrix(kernel),
        "patch_bias": 0 * ones,
        "class": read("visual.class_embedding")[None],
    }
    vit_config = VitConfig(kernel.shape[-1], max(1, len(kernel) // HEAD_WIDTH), 1e-5, "quick_gelu", *OPENAI)
    head = _layers(read, "visual.", norm="ln_post.")
    return Transformer(vit_config, stem, read("visual.positional_embedding"), blocks, head)
