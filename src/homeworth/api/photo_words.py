"""`photos describe` and `photos rank`: what a model makes of photos, in words."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.calls import takes
from homeworth.api.results import Result
from homeworth.arrays import Floats
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.engines.interface import NO_PHOTOS
from homeworth.model.state import ModelState
from homeworth.notices import Notice
from homeworth.options import calls
from homeworth.photos import encode_listings, load_photo
from homeworth.photos.listings import Seen
from homeworth.photos.match import photos_under
from homeworth.photos.words.flaws import VIEWING_SIZE, judge_craft
from homeworth.photos.words.ranking import Shot, missing_scenes, rank_shots
from homeworth.photos.words.vocabulary import vocabulary_for
from homeworth.report.photo_words import description_view, ranking_view
from homeworth.report.views import View

NO_CAUSE = "A better photo goes with a higher price in this market. It need not cause one."
NO_WORDS = (
    "This model has no words for photos. Fit it again with --photos and the default encoder, without --fast."
)
USUAL_SPREAD = 0.25  # of photos' log prices, for a model that holds no photos of its own market


@dataclass(frozen=True)
class _Photo:
    path: Path
    features: Floats
    seen: Seen | None
    ignored: str  # why pricing leaves it out, or ""


class PhotoDescriptions(Result):
    """What `describe_photos` gives."""

    photos: list[dict[str, Any]]
    unreadable: list[dict[str, str]]
    typical_price: float
    currency: str
    note: str

    def view(self) -> View:
        return description_view(self)


class PhotoRanking(Result):
    """What `rank_photos` gives."""

    photos: list[dict[str, Any]]
    missing: list[str]
    unreadable: list[dict[str, str]]
    note: str

    def view(self) -> View:
        return ranking_view(self)


@takes(calls.DescribePhotos)
def describe_photos(call: calls.DescribePhotos) -> PhotoDescriptions:
    """Name each photo's scene, and the qualities that raise and lower its price in the model's market.

    Returns
    -------
    PhotoDescriptions
        Each of `photos` has `photo`, `scene`, `qualities` (`label`, `amount`, `share`, `rows`; the largest
        first), `also_seen` (qualities with no known effect) and `note`. The amounts are for a listing at
        `typical_price`. `unreadable` has the `photo` and `reason` of each file that could not be read.
    """
    state = call.model.state
    if state.encoding and not state.qualities:
        raise HomeworthError(NO_WORDS)
    found, unreadable = _look(state, call.photos)
    assert state.qualities
    typical, described = _typical_price(state, call.market), []
    for photo in found:
        assert photo.seen
        effects = {} if photo.ignored else state.qualities.of([photo.seen], with_facts=False)
        qualities = [
            {
                "label": label,
                "amount": float(typical * np.expm1(effect)),
                "share": float(np.expm1(effect)),
                "rows": state.qualities.effects[label].rows,
            }
            for label, effect in effects.items()
        ]
        described.append(
            {
                "photo": str(photo.path),
                "scene": photo.seen.scene,
                "qualities": qualities,
                "also_seen": [label for label in photo.seen.qualities if label not in effects],
                "note": photo.ignored,
            }
        )
    note = "These qualities go with such prices in this market. They need not cause them."
    return PhotoDescriptions(
        photos=described, unreadable=unreadable, typical_price=typical, currency=state.currency, note=note
    )


@takes(calls.RankPhotos)
def rank_photos(call: calls.RankPhotos) -> PhotoRanking:
    """Order one listing's photos, the best first.

    Returns
    -------
    PhotoRanking
        Each of `photos` has `photo`, `score` (0 to 100), `reason`, `scene`, `flaws` (of "dark", "blurred" and
        "duplicate") and `duplicate_of`. `missing` has the rooms that no photo shows, and `unreadable` the
        `photo` and `reason` of each file that could not be read.
    """
    state = call.model.state
    found, unreadable = _look(state, call.photos)
    assert state.encoding
    words = state.qualities
    shots = [
        Shot(
            name=str(photo.path),
            standing=standing,
            craft=judge_craft(load_photo(photo.path, VIEWING_SIZE)),
            features=photo.features,
            scene=photo.seen.scene if photo.seen else None,
            effects=words.of([photo.seen], with_facts=False) if words and photo.seen else {},
            ignored=Notice(photo.ignored) if photo.ignored else None,
        )
        for photo, standing in zip(found, _standings(state, found).tolist(), strict=True)
    ]
    vocabulary = vocabulary_for(state.encoding.settings)
    missing = missing_scenes(shots, vocabulary, words.usual_scenes if words else []) if vocabulary else []
    note = NO_CAUSE if vocabulary else f"{NO_CAUSE} {NO_WORDS}"
    ranked = [photo | {"reason": " ".join(map(str, photo["reason"]))} for photo in rank_shots(shots)]
    return PhotoRanking(photos=ranked, missing=missing, unreadable=unreadable, note=note)


def _look(
    state: ModelState, given: PathLike | Sequence[PathLike]
) -> tuple[list[_Photo], list[dict[str, str]]]:
    """The photos that can be read, and why the others cannot."""
    if state.encoding is None:
        raise HomeworthError(NO_PHOTOS)
    files: list[Path] = []
    for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
        files += [path / name for name in sorted(photos_under(path))] if path.is_dir() else [path]
    if not (files := list(dict.fromkeys(files))):
        raise HomeworthError("There are no photos there. Name photo files, or a folder of them.")
    found = encode_listings([[file] for file in files], state.encoding, placeholders=())
    photos, unreadable = [], []
    for row, file in enumerate(files):
        if not found.present[row]:
            unreadable.append({"photo": str(file), "reason": str(found.notes[row][0].fields["reason"])})
            continue
        seen, ignored = found.seen[row][0] if found.seen else None, ""
        if found.digests[row][0] in state.placeholders:
            ignored = "It is a placeholder that many listings share, so pricing leaves it out."
        elif seen and seen.scene in state.placeholders:
            ignored = f"It looks like a {seen.scene}, so pricing leaves it out."
        photos.append(_Photo(file, found.features[row], seen, ignored))
    if not photos:
        raise HomeworthError(f"Cannot use the photo {unreadable[0]['photo']}: {unreadable[0]['reason']}.")
    return photos, unreadable


def _typical_price(state: ModelState, market: str | None) -> float:
    """The median over the market's last year of sales."""
    about, names = state.sales.about, {name.casefold(): name for name in state.market_names}
    if names and (market or "").strip().casefold() not in names:
        raise HomeworthError(f"Name one of the model's markets with --market: {', '.join(names.values())}.")
    if names and market:
        about = about.filter(pl.col("market") == names[market.strip().casefold()])
    recent = (pl.col("date") >= pl.col("date").max() - 365).fill_null(pl.col("date").count() == 0)
    return float(about.filter(recent).select(pl.col("price").median()).item())


def _standings(state: ModelState, photos: list[_Photo]) -> Floats:
    """How far above the market's usual photo each one is priced, in standard deviations.

    Where the model learned from several photos a listing, one alone would be strange to it. So each photo
    takes the place of one of its kind in the average listing.
    """
    features = np.array([photo.features for photo in photos])
    if state.sales.features is None:
        scores = state.photo_score(features)
        return (scores - np.median(scores)) / USUAL_SPREAD
    known = state.sales.features[~np.isnan(state.sales.features[:, 0])]
    known = known[:: len(known) // 300 + 1].astype(np.float32)
    scores, count = state.photo_score(known), max(1.0, state.sales.usual_photos)
    middle = float(np.median(scores))
    if count > 1:
        centre, means = known.mean(axis=0), state.qualities.scene_means if state.qualities else {}
        usual = np.array([means.get(photo.seen.scene, centre) if photo.seen else centre for photo in photos])
        features, middle = centre + (features - usual) / count, state.photo_score(centre[None])[0]
    return (state.photo_score(features) - middle) * count / (scores.std() + 1e-9)
