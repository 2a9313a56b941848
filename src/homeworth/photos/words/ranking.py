"""The order of one listing's photos, with a reason for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from homeworth.arrays import Floats
from homeworth.photos.words.flaws import Craft
from homeworth.photos.words.vocabulary import Vocabulary

HOME = ("exterior", "living room", "kitchen", "bedroom", "bathroom")  # what a buyer or a guest looks for
LEAST_APPEAL = 0.3  # of a sound photo of the cheapest kind, so that a badly flawed one ranks below it
DUPLICATE_SHARE = 0.25  # of its score that a second shot keeps
NAMED = 2  # qualities that a reason gives on each side
# Two photos are duplicates if, for one of these pairs, their sketches and their features are both so alike.
ALIKE = ((0.97, 0.0), (0.9, 0.9), (-1.0, 0.975))


@dataclass(frozen=True)
class Shot:
    """What is known of one photo."""

    name: str
    standing: float  # how far above the market's usual photo it is priced, in standard deviations
    craft: Craft
    features: Floats
    scene: str | None
    effects: dict[str, float]  # of its qualities, the largest first
    ignored: str  # why pricing leaves it out, or ""


def rank_shots(shots: Sequence[Shot]) -> list[dict[str, Any]]:
    """A score is the photo's appeal times its craft. Of duplicates, the best taken one keeps its place."""
    scores = [
        100 * shot.craft.merit * (LEAST_APPEAL + (1 - LEAST_APPEAL) * NormalDist().cdf(shot.standing))
        for shot in shots
    ]
    original: dict[int, int] = {}
    kept: list[int] = []
    for at in sorted(range(len(shots)), key=lambda at: -shots[at].craft.quality):
        if (first := next((other for other in kept if _same(shots[at], shots[other])), None)) is None:
            kept.append(at)
        else:
            original[at], scores[at] = first, DUPLICATE_SHARE * min(scores[at], scores[first])
    ranked = []
    for at, shot in enumerate(shots):
        twin = shots[original[at]].name if at in original else None
        ranked.append(
            {
                "photo": shot.name,
                "score": 0.0 if shot.ignored else round(scores[at], 2),
                "reason": shot.ignored or _reason(shot, twin),
                "scene": shot.scene,
                "flaws": [] if shot.ignored else shot.craft.flaws + ["duplicate"] * bool(twin),
                "duplicate_of": twin,
            }
        )
    return sorted(ranked, key=lambda photo: -photo["score"])


def missing_scenes(shots: Sequence[Shot], vocabulary: Vocabulary, usual: Sequence[str]) -> list[str]:
    """Of the scenes that most of the market's listings show, or else a home's rooms, those with no photo."""
    shown = {shot.scene for shot in shots if shot.scene}
    is_home = any(vocabulary.kinds[scene] in ("inside", "outside") for scene in shown)
    usual = [scene for scene in usual if scene not in vocabulary.graphics]
    return [scene for scene in (usual if len(usual) > 1 else HOME if is_home else ()) if scene not in shown]


def _same(one: Shot, other: Shot) -> bool:
    pattern = one.craft.sketch @ other.craft.sketch
    look = one.features @ other.features / (np.linalg.norm(one.features) * np.linalg.norm(other.features))
    # Only an encoder with words has been measured on photos that are alike without sharing a pattern.
    return any(
        pattern >= sketches and look >= features for sketches, features in ALIKE[: None if one.scene else 2]
    )


def _reason(shot: Shot, twin: str | None) -> str:
    sentences = []
    if flaws := shot.craft.flaws:
        sentences.append(f"It is {' and '.join(flaws)}: take it again.")
    if twin:
        return " ".join([*sentences, f"It is a duplicate of {Path(twin).name}."])
    prices = "higher" if shot.standing > 0.4 else "lower" if shot.standing < -0.4 else "ordinary"
    subject = f"{shot.scene.capitalize()}: photos" if shot.scene and shot.scene != "other" else "Photos"
    sentences.append(f"{subject} like it go with {prices} prices.")
    for side, sign in (("For it", 1), ("Against it", -1)):
        if labels := [label for label, effect in shot.effects.items() if effect * sign > 0][:NAMED]:
            sentences.append(f"{side}: {'; '.join(labels)}.")
    return " ".join(sentences)
