"""Copies of one photo that differ in their bytes, because it was resized or saved again."""

from collections.abc import Mapping

import numpy as np

from homeworth.photos.features.framing import SKETCH

TOLERANCE = 5  # grey levels of 255, at every point of the sketch
LEAST_CONTRAST = 8  # below this, sketches are too blank to tell photos apart
CANDIDATES = 8


def originals(sketches: Mapping[str, bytes]) -> dict[str, str]:
    """For each digest that is a copy of another, the one digest that stands for them all."""
    from scipy.spatial import KDTree

    digests = sorted(sketches)
    grey = np.frombuffer(b"".join(sketches[digest] for digest in digests), np.uint8).reshape(-1, SKETCH**2)
    telling = np.flatnonzero(grey.std(axis=1, dtype=np.float32) >= LEAST_CONTRAST)
    if len(telling) < 2:
        return {}
    coarse = grey[telling].reshape(-1, 4, SKETCH // 4, 4, SKETCH // 4).mean(axis=(2, 4)).reshape(-1, 16)
    _, near = KDTree(coarse).query(coarse, CANDIDATES, p=np.inf, distance_upper_bound=TOLERANCE)
    found: dict[str, str] = {}
    for at in np.flatnonzero(near.min(axis=1) < np.arange(len(near))):
        copy = telling[at]
        for earlier in telling[np.sort(near[at][near[at] < at])]:
            # Only an original is followed, or a chain of small steps would link photos that are not alike.
            gap = np.abs(grey[copy].astype(int) - grey[earlier]).max()
            if gap <= TOLERANCE and digests[earlier] not in found:
                found[digests[copy]] = digests[earlier]
                break
    return found
