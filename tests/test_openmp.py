import subprocess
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


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.slow
def test_only_the_command_loads_lightgbm_without_scikit_learn(own):
    script = (
        f"import sys; from homeworth import devices, openmp; {'devices.own_process();' * own}"
        f"assert openmp.load_lightgbm().compat.SKLEARN_INSTALLED is {not own};"
        "from importlib.util import find_spec; assert find_spec('sklearn')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
