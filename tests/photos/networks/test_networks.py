"""The real networks. These tests download weights from huggingface.co, and most need the torch extra."""

import re

import numpy as np
import pytest
from safetensors.numpy import load_file

from homeworth.errors import HomeworthError
from homeworth.photos import Encoding, PhotoSettings, encode_listings, load_photo
from homeworth.photos.download import published_weights
from homeworth.photos.networks.encoders import load_encoder, pixels_of, run_encoder
from homeworth.photos.networks.jax_encoder import JaxEncoder
from homeworth.photos.views import WHOLE, View

DINOV2 = Encoding(PhotoSettings("dinov2"))


def downloaded(name):
    try:
        return published_weights(name)
    except HomeworthError as error:
        pytest.skip(str(error))


@pytest.fixture
def torch():
    pytest.importorskip("timm", reason="needs the torch extra")
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    with torch.no_grad():
        yield torch


def as_tensor(torch, pixels, mean=(0.485, 0.456, 0.406), spread=(0.229, 0.224, 0.225)):
    levels = (pixels / 255 - np.array(mean)) / np.array(spread)
    return torch.tensor(levels, dtype=torch.float32).permute(2, 0, 1)[None]


def relative_gap(ours, reference):
    reference = np.asarray(reference).ravel()
    return np.linalg.norm(ours.ravel() - reference) / np.linalg.norm(reference)


@pytest.mark.slow
def test_dinov2_sees_the_finish_alone_or_in_a_batch(drawn, new_cache):
    downloaded("dinov2")
    homes, photos = drawn
    order = np.argsort(homes.finish)
    rows = [[photos[at]] for at in (*order[:3], *order[-3:])]
    features = encode_listings(rows, DINOV2).features
    gaps = np.linalg.norm(features[:, None] - features[None], axis=2)
    assert max(gaps[:3, :3].max(), gaps[3:, 3:].max()) < gaps[:3, 3:].min()
    new_cache()
    assert (encode_listings(rows[2:3], DINOV2).features == features[2]).all()
    assert encode_listings([[]], DINOV2).features.shape == (1, features.shape[1])


@pytest.mark.slow
def test_dinov2_matches_transformers(torch, photos):
    transformers = pytest.importorskip("transformers")
    downloaded("dinov2")
    reference = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    for precision, tolerance in (("float32", 1e-4), ("bfloat16", 0.03)):
        encoder = JaxEncoder(DINOV2, "dinov2", precision)
        for turn in (0, 90):
            pixels = pixels_of(encoder, load_photo(photos[0]).rotate(turn, expand=True), WHOLE)
            tokens = reference(as_tensor(torch, pixels)).last_hidden_state[0]
            expected = torch.cat([tokens[0], tokens[1:].mean(0)])
            assert relative_gap(run_encoder(encoder, [pixels]), expected) < tolerance
    assert relative_gap(encoder.feature_maps(pixels), tokens[1:].T) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("view", [WHOLE, View(scale=0.75)])
def test_siglip_matches_transformers(torch, photos, tmp_path, view):
    transformers = pytest.importorskip("transformers")
    config = transformers.SiglipVisionConfig(
        hidden_size=32, intermediate_size=64, num_hidden_layers=3, num_attention_heads=4, patch_size=32
    )
    reference = transformers.SiglipVisionModel(config).eval()
    for weight in reference.parameters():
        weight += 0.05 * torch.randn_like(weight)
    reference.save_pretrained(tmp_path)
    settings = PhotoSettings.choose(tmp_path)
    encoder = JaxEncoder(Encoding(settings), settings.encoder, "float32")
    pixels = pixels_of(encoder, load_photo(photos[0]), view)
    output = reference(as_tensor(torch, pixels, 0.5, 0.5), interpolate_pos_encoding=True)
    expected = torch.nn.functional.normalize(output.pooler_output)
    assert relative_gap(run_encoder(encoder, [pixels])[:, :32], expected) < 1e-4
    assert relative_gap(encoder.feature_maps(pixels), output.last_hidden_state[0].T) < 1e-4


@pytest.mark.slow
def test_clip_matches_timm_and_joins_dinov2(torch, photos):
    import timm
    from timm.models.vision_transformer import checkpoint_filter_fn

    reference = timm.create_model("vit_base_patch32_clip_quickgelu_224", num_classes=512).eval()
    state = {name: torch.from_numpy(value) for name, value in load_file(downloaded("clip")).items()}
    reference.load_state_dict(checkpoint_filter_fn(state, reference))
    clip = Encoding(PhotoSettings.choose("clip"))
    encoder = JaxEncoder(clip, "clip", "float32")
    pixels = pixels_of(encoder, load_photo(photos[0]), View(square=True))
    config = reference.pretrained_cfg
    expected = reference.forward_features(as_tensor(torch, pixels, config["mean"], config["std"]))[0, 0]
    assert relative_gap(run_encoder(encoder, [pixels]), expected) < 1e-4
    both = Encoding(PhotoSettings.choose("dinov2+clip"))
    joined, *parts = (encode_listings([photos[:1]], each).features for each in (both, DINOV2, clip))
    assert (joined == np.hstack(parts)).all()


@pytest.mark.parametrize("name", ["alexnet", "googlenet"])
@pytest.mark.slow
def test_torchvision_weights_from_a_file(torch, photos, tmp_path, name):
    import torchvision

    options = {"init_weights": False, "transform_input": True} if name == "googlenet" else {}
    network = torchvision.models.get_model(name, **options).eval()
    torch.save(network.state_dict(), tmp_path / "random.pth")
    encoder = load_encoder(Encoding(PhotoSettings.choose(name, weights=tmp_path / "random.pth")), name)
    pixels = pixels_of(encoder, load_photo(photos[0]), WHOLE)
    if name == "alexnet":
        conv5 = network.features[:12](as_tensor(torch, pixels))
        expected = torch.nn.functional.adaptive_avg_pool2d(conv5, 3)
        assert relative_gap(encoder.feature_maps(pixels), conv5) < 0.03
    else:
        network.fc = torch.nn.Identity()
        expected = network(as_tensor(torch, pixels))
    assert relative_gap(run_encoder(encoder, [pixels]), expected) < 0.03


@pytest.mark.slow
def test_a_timm_model_by_name_layer_and_file(torch, photos, tmp_path):
    import timm

    downloaded("dinov2")
    name = "resnet18.a1_in1k"
    network = timm.create_model(name, pretrained=True).eval()
    torch.save(network.state_dict(), tmp_path / "own.pth")

    def features(**options):
        return encode_listings([photos[:1]], Encoding(PhotoSettings.choose(name, **options))).features

    pixels = pixels_of(load_encoder(Encoding(PhotoSettings(name)), name), load_photo(photos[0]), WHOLE)
    assert relative_gap(features(), network.forward_features(as_tensor(torch, pixels)).mean((2, 3))) < 0.05
    assert (features(weights=tmp_path / "own.pth") == features()).all()
    pin = PhotoSettings.choose(f"timm/{name}").pin(name)
    assert re.fullmatch(rf"{name}@[0-9a-f]{{40}}", pin)
    with pytest.raises(HomeworthError, match="Cannot download the weights"):
        load_encoder(Encoding(PhotoSettings(name, pins=f"{name}@{'0' * 40}")), name)
    assert features(layer="layer3").shape == (1, 256 * 9)
    with pytest.raises(HomeworthError, match=r"no layer layer9.*layer4"):
        features(layer="layer9")


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("name", ["alexnet", "resnet18"])
def test_a_file_of_weights_runs_no_code(torch, tmp_path, name):
    torch.save({"weight": RunsCode(tmp_path / "ran")}, tmp_path / "bad.pth")
    with pytest.raises(HomeworthError, match="weights"):
        load_encoder(Encoding(PhotoSettings.choose(name, weights=tmp_path / "bad.pth")), name)
    assert not (tmp_path / "ran").exists()


def test_an_unknown_name_gets_a_suggestion(torch):
    with pytest.raises(HomeworthError, match="Try dinov2"):
        load_encoder(Encoding(PhotoSettings("dinov")), "dinov")
