"""Short names for the kinds of array that pass between the packages.

They say what an array holds; NumPy's own types cannot follow that through arithmetic.
"""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[Any]
