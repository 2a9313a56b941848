"""Loading LightGBM, whose wheels need the system's OpenMP library."""

import sys
from types import ModuleType

from homeworth.errors import HomeworthError

_CURES = {
    "darwin": "Install it with `brew install libomp`.",
    "win32": "Install Microsoft's Visual C++ Redistributable, which has it.",
    "linux": "Install it with `apt install libgomp1`, `dnf install libgomp` or `apk add libgomp`.",
}


def load_lightgbm() -> ModuleType:
    """The module, or the cure for this system in place of the loader's traceback."""
    try:
        import lightgbm
    except OSError as error:
        cure = _CURES.get(sys.platform, _CURES["linux"])
        raise HomeworthError(
            f"LightGBM could not be loaded, most likely for want of the OpenMP library. {cure} "
            f"The system said: {str(error).partition(chr(10))[0]}"
        ) from error
    return lightgbm
