import hashlib
import io
import logging
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from homeworth import progress
from homeworth.errors import HomeworthError
from homeworth.photos import download, pace
from homeworth.photos.weights import TRANSFORMERS

random = np.random.default_rng(0)
VISION = {f"vision_model.{name}": random.random((300, 500), np.float32) for name in "abcd"}
WHOLE = save({"text_model.a": random.random(10**6, np.float32), **VISION, "z": np.ones(3, np.float32)})
DIGEST = hashlib.sha256(b"".join(value.tobytes() for value in VISION.values())).hexdigest()
WHERE = replace(TRANSFORMERS["siglip2"], digest=DIGEST)


class Remote(io.BytesIO):
    def __init__(self, content=WHOLE, patience=np.inf):
        super().__init__(content)
        self.sent, self.patience = 0, patience

    def read(self, size):
        if self.sent > self.patience:
            raise ConnectionError
        self.sent += size
        return super().read(size)


def test_only_the_vision_half_is_fetched_and_a_broken_download_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "BLOCK", 500_000)
    file, first, second, reports = tmp_path / "model.safetensors", Remote(patience=10**6), Remote(), []
    with pytest.raises(ConnectionError):
        download.copy_tensors(first, WHERE, file)
    assert not file.exists()
    with progress.listening(lambda *report: reports.append(report)):
        download.copy_tensors(second, WHERE, file)
    assert first.sent + second.sent == pytest.approx(2_400_000, abs=2000)
    assert reports[-1] == ("Downloading the photo encoder (372 MB)", 2, 2)
    np.testing.assert_equal(load_file(file), VISION)


def test_other_bytes_than_the_pinned_ones_are_not_kept(tmp_path):
    with pytest.raises(HomeworthError, match="damaged"):
        download.copy_tensors(Remote(WHOLE[:-100] + bytes(100)), WHERE, tmp_path / "model.safetensors")
    assert not list(tmp_path.iterdir())


def test_the_time_left_is_said_once_and_leaves_out_the_warm_up(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "homeworth")
    job = pace.Pace("Encoding photos", 6000, "Encoding 6,000 photos", warm_up=20)
    for done in range(10, 400, 10):
        monkeypatch.setattr(pace.time, "monotonic", lambda done=done: 30 * (done >= 20) + done / 20)
        job.reached(done)
    assert caplog.messages == ["Encoding 6,000 photos will take about 5 minutes more."]
