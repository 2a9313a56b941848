import sys

import pytest

from homeworth import HomeworthError, openmp


@pytest.mark.parametrize(("system", "cure"), [("darwin", "brew install libomp"), ("linux", "libgomp1")])
def test_a_missing_openmp_library_gets_its_cure(monkeypatch, system, cure):
    def failing(name):
        raise OSError("cannot open shared object file\nand a long list of paths")

    monkeypatch.setattr(openmp, "import_module", failing)
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(HomeworthError, match=f"{cure}.*shared object file$"):
        openmp.load_lightgbm()
