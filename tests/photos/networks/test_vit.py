import jax.numpy as jnp
import numpy as np
import pytest

from homeworth.photos import Encoding, load_photo
from homeworth.photos.networks import vit
from homeworth.photos.networks.encoders import pixels_of
from homeworth.photos.networks.jax_encoder import JaxEncoder
from homeworth.photos.views import WHOLE


@pytest.mark.parametrize("length", [3, 16, 27])
def test_merging_keeps_every_patch_and_the_sum_of_the_values(length):
    random = np.random.default_rng(length)
    values, sizes = random.normal(size=(2, length, 8)), random.integers(1, 4, (2, length))
    keys = random.normal(size=(2, 2, length, 4))
    keys[1] = 1  # a blank picture, in which every pair is as alike as any other
    merged = vit.merge(vit.Tokens(jnp.float32(values), jnp.float32(sizes)), jnp.float32(keys))
    assert merged.values.shape == (2, length - length // 4, 8) and merged.sizes.min() >= 1
    assert (merged.sizes.sum(1) == sizes.sum(1)).all()
    total = np.einsum("bt,btw->bw", merged.sizes, merged.values)
    np.testing.assert_allclose(total, np.einsum("bt,btw->bw", sizes, values), atol=1e-4)


def test_merging_equal_tokens_changes_nothing(tiny_words, photos):
    encoder = JaxEncoder(Encoding(tiny_words[0]), "siglip2", "float32")
    values = encoder.tokens([pixels_of(encoder, load_photo(photos[0]), WHOLE)], 0).values
    pairs = values.at[:, 0:8:2].set(values[:, 9:16:2])
    tokens = vit.Tokens(pairs, jnp.ones((1, 16)))

    def embedding(merging):
        after = vit.block(tokens, encoder.blocks[0], encoder.design, merging)
        after = vit.block(after, encoder.blocks[1], encoder.design)
        assert after.sizes.shape == (1, 12 if merging else 16)
        return vit.pool_by_attention(after, encoder.head, encoder.design)

    np.testing.assert_allclose(embedding(True), embedding(False), atol=1e-4)
