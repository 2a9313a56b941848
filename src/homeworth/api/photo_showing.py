"""`photos show`: what a model sees in one photo."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from homeworth import progress
from homeworth.api.calls import public
from homeworth.api.model import Model
from homeworth.api.results import Record, Result
from homeworth.errors import HomeworthError
from homeworth.files import PathLike, atomic_path, check_output
from homeworth.model.engines.interface import NO_PHOTOS
from homeworth.money import money
from homeworth.photos import encode_listings, is_photo, load_photo, region_effects
from homeworth.photos.features.framing import WORKING_SIZE
from homeworth.photos.networks.encoders import load_encoder, pixels_of
from homeworth.photos.views import WHOLE
from homeworth.report.photo_figure import FORMATS, draw_photo_figure, is_own_figure
from homeworth.report.views import Grid, View

log = logging.getLogger(__name__)


class PhotoRegions(Result):
    """One photo's estimate, the regions that raise and lower it, and the listings that look like it."""

    photo: str
    estimate: float | None
    low: float | None
    high: float | None
    note: str
    currency: str
    encoder: str
    regions: list[list[float]]
    look_alikes: list[Record]

    def view(self) -> View:
        rows = [
            (
                row["label"] or row["id"] or "",
                money(row["price"], self.currency),
                f"{row['likeness']:.2f}",
                f"{row['file']}, row {row['row']}",
            )
            for row in self.look_alikes
        ]
        return [Grid(["Look-alike", "Price", "Likeness", "From"], rows, " rr")] if rows else []


@public
def show_photo(
    model: Model, photo: PathLike, output: PathLike, *, photos: PathLike | None = None, look_alikes: int = 5
) -> PhotoRegions:
    """Draw a photo's feature maps, the regions that raise and lower its price, and its look-alikes.

    Parameters
    ----------
    model
        A model that learned from photos.
    photo : path
        The photo to look at.
    output : path
        The figure to write: a .png, .svg or .pdf file.
    photos : path
        The folder that the model was fitted with. The model itself holds no pictures.
    look_alikes
        How many to give.

    Returns
    -------
    PhotoRegions
        What the figure shows, as plain data.
    """
    state, output = model.state, check_output(output, [photo])
    if output.suffix.lower() not in FORMATS:
        raise HomeworthError(f"Cannot tell the format of {output}. End its name with .png, .svg or .pdf.")
    if output.exists() and is_photo(output) and not is_own_figure(output):
        raise HomeworthError(f"{output} may be a photo, and would be overwritten. Choose another name.")
    if state.encoding is None:
        raise HomeworthError(NO_PHOTOS)
    if photos is not None and not Path(photos).is_dir():
        raise HomeworthError(f"There is no folder of photos at {photos}.")
    picture = load_photo(photo, 2 * WORKING_SIZE)
    found = encode_listings([[Path(photo)]], state.encoding, placeholders=state.placeholders)
    if not found.present[0]:
        raise HomeworthError(f"Nothing to show: {found.notes[0][0]}")
    progress.report("Looking at the photo")
    answer = model.predict({"photo": Path(photo).name}, photos=[[photo]]).row(0, named=True)
    near = state.look_alikes(found.features[0], look_alikes) if state.sales.features is not None else None
    result = {
        "photo": str(photo),
        **{name: answer[name] for name in ("estimate", "low", "high", "note")},
        "currency": state.currency,
        "encoder": state.encoding.settings.names[0],
        "regions": np.expm1(region_effects(photo, state.encoding, state.photo_score)).round(4).tolist(),
        "look_alikes": []
        if near is None
        else near["id", "label", "file", "row", "price", "likeness"].to_dicts(),
    }
    pictures = [None] * len(result["look_alikes"])
    if near is not None and photos is not None:
        files = state.sales.photo_files(near["position"].to_numpy(), Path(photos))
        pictures = [_closest(row, found.features[0], model) for row in files]
    elif near is not None:
        log.info(
            "Add --photos DIR, the folder that the model was fitted with, to see the look-alikes' photos."
        )
    encoder = load_encoder(state.encoding, result["encoder"])
    maps = encoder.feature_maps(pixels_of(encoder, picture, WHOLE))
    with atomic_path(output) as temporary:
        draw_photo_figure(temporary, result, picture, maps, pictures)
    return PhotoRegions(result)


def _closest(files: list[Path], features: np.ndarray, model: Model) -> Any:
    """Of a listing's photos, the one most like these features: a kitchen beside a kitchen."""
    assert model.state.encoding
    others = encode_listings([[file] for file in files], model.state.encoding, placeholders=())
    if not others.present.any():
        return None
    return load_photo(files[np.nanargmin(np.linalg.norm(others.features - features, axis=1))], WORKING_SIZE)
