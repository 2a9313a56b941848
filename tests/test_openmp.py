import sys

import pytest

from homeworth import HomeworthError, openmp


@pytest.mark.parametrize(("system", "cure"), [("darwin", "brew install libomp"), ("linux", "libgomp1")])
def test_a_missing_openmp_library_gets_its_cure(monkeypatch, tmp_path, system, cure):
    (tmp_path / "lightgbm.py").write_text(r'raise OSError("cannot open shared object file\nand many paths")')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(HomeworthError, match=f"{cure}.*shared object file$"):
        openmp.load_lightgbm()
