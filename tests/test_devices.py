import os
import subprocess
import sys

import jax

from homeworth import devices, workers


def test_only_large_jobs_get_the_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_gpu", lambda: "card")
    monkeypatch.setattr(workers, "cores", lambda: 16)
    assert [devices.gpu_for(photos) for photos in (1, 700, 5000)] == [None, None, "card"]
    assert [devices.gpu_for(formula_rows=rows) for rows in (500_000, 3_000_000)] == [None, "card"]


def test_the_callers_own_default_device_is_left_as_it_was():
    with devices.on_processor():
        assert jax.config.jax_default_device.platform == "cpu"
    assert jax.config.jax_default_device is None


def test_a_command_that_starts_on_the_processor_wakes_nothing_else_and_reserves_no_card():
    script = (
        "import os, jax; from homeworth import devices; devices.processor();"
        "assert not jax.config.jax_platforms;"
        "devices.own_process(); devices.processor(); assert jax.config.jax_platforms == 'cpu';"
        "assert os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] == 'false'"
    )
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("JAX_PL", "XLA_"))}
    assert subprocess.run([sys.executable, "-c", script], env=plain).returncode == 0
