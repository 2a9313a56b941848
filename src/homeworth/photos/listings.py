"""The photos of a table's rows, as the model sees them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ListingPhotos:
    """One pooled feature vector a row."""

    features: NDArray[np.float32]  # rows by features; all NaN for a row with no usable photo
    files: list[list[str]]  # each row's usable photos, relative to the photo folder
    digests: list[list[str]]  # their content hashes: rows that share one stay in one fold
    notes: list[str]  # for each row, what was wrong with its photos, or ""
    broken: dict[str, str] = field(default_factory=dict)  # file: reason
    placeholders: list[str] = field(default_factory=list)  # hashes of images that many listings share
    tuned_on: NDArray[np.bool_] | None = None  # rows whose prices a fine-tuned encoder saw

    @property
    def present(self) -> NDArray[np.bool_]:
        """Which rows have a usable photo."""
        return ~np.isnan(self.features[:, 0])
