"""Short names for the kinds of array that pass between the packages.

They say what an array holds; NumPy's own types cannot follow that through arithmetic.
"""

from typing import Any, Self

from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[Any]


class ByRow:
    """A base for dataclasses whose every field is an array with one entry for each row."""

    def take(self, index: Ints | Mask) -> Self:
        """The rows at these positions."""
        return type(self)(**{name: column[index] for name, column in vars(self).items()})
