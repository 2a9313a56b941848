"""The order of one listing's photos, with a reason for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from homeworth.arrays import Floats
from homeworth.notices import Notice
from homeworth.photos.words.flaws import Craft
from homeworth.photos.words.vocabulary import OTHER, Vocabulary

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
    ignored: Notice | None  # why pricing leaves it out


def rank_shots(shots: Sequence[Shot]) -> list[dict[str, Any]]:
    """A score is the photo's appeal times its craft. Of duplicates, the best taken one keeps its place.

    Each photo's `reason` is a list of notices, a sentence each.
    """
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
        flaws = [*shot.craft.flaws, "duplicate"] if twin else shot.craft.flaws
        ranked.append(
            {
                "photo": shot.name,
                "score": 0.0 if shot.ignored else round(scores[at], 2),
                "reason": [shot.ignored] if shot.ignored else _reason(shot, twin),
                "scene": shot.scene,
                "flaws": [] if shot.ignored else flaws,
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
    limits = ALIKE if one.scene else ALIKE[:2]
    return any(pattern >= sketches and look >= features for sketches, features in limits)


def _reason(shot: Shot, twin: str | None) -> list[Notice]:
    said = []
    if flaws := shot.craft.flaws:
        one_flaw = "photos.dark" if "dark" in flaws else "photos.blurred"
        said.append(Notice("photos.dark_and_blurred" if len(flaws) > 1 else one_flaw))
    if twin:
        return [*said, Notice("photos.duplicate", photo=twin)]
    level = "photos.higher" if shot.standing > 0.4 else "photos.lower" if shot.standing < -0.4 else None
    scene = "" if shot.scene in (None, OTHER) else str(shot.scene).capitalize()
    code = "photos.scene_prices" if scene else "photos.prices"
    said.append(Notice(code, scene=scene, level=Notice(level or "photos.ordinary")))
    for code, sign in (("photos.strengths", 1), ("photos.weaknesses", -1)):
        if labels := [label for label, effect in shot.effects.items() if effect * sign > 0][:NAMED]:
            said.append(Notice(code, qualities=labels))
    return said
