"""`photos features`: what the encoder makes of photos, as a table for other tools."""

from pathlib import Path
from typing import Any

import polars as pl

from homeworth.api.photo_input import encode, photo_paths
from homeworth.api.sources import read_options
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos import Encoding, PhotoSettings, encode_listings
from homeworth.photos.listings import ListingPhotos
from homeworth.photos.match import photos_under
from homeworth.tables import Source, read_sales, source_list


def photo_features(
    photos: PathLike,
    table: Source | None = None,
    *,
    encoder: str | PhotoSettings | Encoding | None = None,
    **reading: Any,
) -> pl.DataFrame:
    """A row for each photo in a folder or, with a table of prices, for each of its rows.

    The columns are `photo` (or `row`, `id`, `price` and `photos`), `note`, and `feature_1` onwards, which
    are null where no photo could be used. `encoder` may be a model's `core.encoding`, tuned or not.
    """
    if not isinstance(encoder, Encoding):
        encoder = Encoding(encoder if isinstance(encoder, PhotoSettings) else PhotoSettings.choose(encoder))
    folder = Path(photos)
    if table is None:
        if not folder.is_dir():
            raise HomeworthError(f"There is no folder of photos at {folder}. For a table, add --photos DIR.")
        if not (files := sorted(photos_under(folder))):
            raise HomeworthError(f"There are no photos in {folder}.")
        found = encode_listings([[folder / file] for file in files], encoder, folder=folder, placeholders=())
        about = pl.DataFrame({"photo": [file.as_posix().encode(errors="replace").decode() for file in files]})
    else:
        rows = read_sales(source_list(table), read_options(**reading)).rows
        found = encode(rows, *photo_paths(rows, folder), encoder, None)
        about = rows.about.select(
            "row", "id", "price", photos=pl.Series(found.files, dtype=pl.List(pl.String))
        )
    if not found.present.any():
        raise HomeworthError(f"None of the photos in {folder} could be used, so there are no features.")
    return about.hstack(_columns(found))


def _columns(found: ListingPhotos) -> pl.DataFrame:
    names = [f"feature_{number + 1}" for number in range(found.features.shape[1])]
    notes = [note or "no photo" * (not files) for note, files in zip(found.notes, found.files, strict=True)]
    features = pl.DataFrame(found.features, names, orient="row", nan_to_null=True)
    return pl.DataFrame({"note": notes}).hstack(features)
