"""A real encoder that needs no download: DINOv2's shape, tiny, with random weights."""

import numpy as np
import pytest
from safetensors.numpy import save_file


def write_tiny_dinov2(folder, width=16, depth=2, patch=56, seed=0):
    random = np.random.default_rng(seed)

    def layer(name, *shape):
        if len(shape) == 1:
            weight = 1 + 0.1 * random.normal(size=shape)
        else:
            weight = random.normal(size=shape) / np.prod(shape[1:]) ** 0.5
        return {f"{name}.weight": weight, f"{name}.bias": 0.1 * random.normal(size=shape[0])}

    # Each patch is seen mostly as its mean colour, so the features show how bright a drawn home is.
    stem = layer("embeddings.patch_embeddings.projection", width, 3, patch, patch)
    kernel = stem["embeddings.patch_embeddings.projection.weight"]
    kernel[:] = 0.1 * kernel + random.normal(size=(width, 3, 1, 1)) / patch**2
    tensors = stem | layer("layernorm", width)
    tensors["embeddings.cls_token"] = random.normal(size=(1, 1, width))
    tensors["embeddings.position_embeddings"] = random.normal(size=(1, 26, width))
    for block in (f"encoder.layer.{number}" for number in range(depth)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            tensors |= layer(f"{block}.attention.{part}", width, width)
        tensors |= layer(f"{block}.mlp.fc1", 4 * width, width) | layer(f"{block}.mlp.fc2", width, 4 * width)
        for half in (1, 2):
            tensors |= layer(f"{block}.norm{half}", width)
            tensors[f"{block}.layer_scale{half}.lambda1"] = random.uniform(0.3, 0.7, width)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: value.astype(np.float32) for name, value in tensors.items()}, folder / "model.safetensors"
    )
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder to give as `--encoder`. It makes 32 features."""
    return write_tiny_dinov2(tmp_path_factory.mktemp("tiny-encoder"))
