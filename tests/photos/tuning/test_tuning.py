import jax
import numpy as np
import pytest

from homeworth import progress
from homeworth.errors import HomeworthError
from homeworth.photos import Encoding, encode_listings
from homeworth.photos.networks.jax_encoder import JaxEncoder
from homeworth.photos.tuning import blocks
from homeworth.photos.tuning.blocks import Examples, Plan, tune_blocks
from homeworth.photos.tuning.store import FrozenTokens
from homeworth.photos.views import WHOLE

PLAN = Plan(blocks=1, epochs=3, rate=1e-2)


@pytest.fixture
def examples(drawn):
    """The price is highest for a middling finish, which no straight line through the features can say."""
    homes, photos = drawn
    return Examples(photos, -2 * np.abs(homes.finish - 0.5), np.arange(len(photos)))


@pytest.mark.slow
def test_tuning_learns_and_resumes_to_the_same_weights(tiny, examples, new_cache, monkeypatch):
    monkeypatch.setattr(blocks, "SEEN_PATCHES", 1)  # the tiny encoder has only twelve
    new_cache()
    whole = tune_blocks(tiny.settings, "dinov2", examples, PLAN)
    assert min(whole.errors) < 0.9 * whole.errors[0]
    assert {name.rsplit(".", 1)[0] for name in whole.weights} == {"dinov2.1"}
    rows = [examples.photos[:1]]
    tuned = encode_listings(rows, Encoding(tiny.settings, whole.weights))
    assert (tuned.features != encode_listings(rows, tiny).features).any()

    def interrupt(stage, done, total):
        if stage == "Tuning the encoder" and done > 0.8 * total:
            raise KeyboardInterrupt

    cache, steps = new_cache(), []
    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        tune_blocks(tiny.settings, "dinov2", examples, PLAN)
    with progress.listening(lambda stage, done, total: "Tuning" in stage and steps.append(done / total)):
        resumed = tune_blocks(tiny.settings, "dinov2", examples, PLAN)
    assert steps[0] == pytest.approx(2 / 3)
    assert resumed.errors == whole.errors
    assert all((resumed.weights[name] == value).all() for name, value in whole.weights.items())
    assert [path.name for path in cache.rglob("*.*")] == ["result.safetensors"]


def test_a_gain_that_may_be_chance_is_not_kept(tiny, examples):
    noise = Examples(examples.photos, np.random.default_rng(0).normal(size=160), examples.groups)
    result = tune_blocks(tiny.settings, "dinov2", noise, PLAN)
    assert min(result.errors) < result.errors[0]
    assert (result.epoch, result.weights) == (0, {})


def test_too_few_listings(tiny, examples):
    one_host = Examples(examples.photos, examples.targets, 0 * examples.groups)
    with pytest.raises(HomeworthError, match="needs 20"):
        tune_blocks(tiny.settings, "dinov2", one_host, PLAN)


@pytest.mark.slow
def test_tuning_sees_siglips_own_features(tiny_words, photos, tmp_path):
    encoding = Encoding(tiny_words[0])
    encoder = JaxEncoder(encoding, "siglip2")
    tokens = FrozenTokens(tmp_path, photos[:4], encoder, WHOLE, 1)[np.arange(4)]
    expected = encode_listings([[photo] for photo in photos[:4]], encoding).features
    np.testing.assert_allclose(blocks._features(encoder, encoder.blocks[1:], tokens), expected, atol=0.03)
    slopes = jax.jit(jax.grad(lambda last: blocks._features(encoder, last, tokens)[:, 0].sum()))(
        encoder.blocks[1:]
    )
    assert all(0 < np.abs(np.float32(block["qkv"])).sum() < np.inf for block in slopes)
