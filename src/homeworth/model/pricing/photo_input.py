"""From the photos that a user names to their features, saying what was missing or broken."""

import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from homeworth import photos as photo_tools
from homeworth.errors import HomeworthError
from homeworth.options.groups import EncoderOptions
from homeworth.options.kinds import PhotoInput
from homeworth.photos import Encoding, PhotoSettings
from homeworth.photos.listings import ListingPhotos, is_digest
from homeworth.tables.rows import Rows

NAMED = 5  # files or rows that a notice lists

log = logging.getLogger(__name__)


def photo_settings(options: EncoderOptions, fast: bool) -> PhotoSettings:
    """The encoder that the options name."""
    if not isinstance(options.encoder, PhotoSettings):
        return PhotoSettings.choose(
            options.encoder, fast=fast, views=options.views, layer=options.layer, weights=options.weights
        )
    if options.views or options.layer or options.weights:
        raise HomeworthError("learning.encoder_twice")
    return options.encoder


def photo_paths(rows: Rows, photos: PhotoInput) -> tuple[list[list[Path]], list[Path]]:
    """Each row's files, and the folder that they are in if one was given."""
    if not isinstance(photos, str | os.PathLike):
        if len(photos) != len(rows):
            raise HomeworthError(f"There are {len(rows)} rows, but lists of photos for {len(photos)}.")
        return [[Path(file) for file in files] for files in photos], []
    if not (folder := Path(photos)).is_dir():
        raise HomeworthError(f"There is no folder of photos at {folder}.")
    ids, named = (rows.about[name].to_list() for name in ("id", "photos"))
    return photo_tools.match_photos(ids, named, folder), [folder]


def encode(
    rows: Rows,
    paths: list[list[Path]],
    folders: list[Path],
    encoding: Encoding,
    placeholders: Collection[str] | None,
) -> ListingPhotos:
    """Encode the photos, and name the broken ones, the graphics and the rows that have none."""
    found = photo_tools.encode_listings(paths, encoding, folder=folders, placeholders=placeholders)
    if found.broken:
        files = [f"{name} ({reason})" for name, reason in found.broken.items()]
        log.warning("%s of the photos could not be used: %s.", f"{len(files):,}", some(files))
    if found.graphics:
        files = [f"{name} ({scene})" for name, scene in found.graphics.items()]
        log.warning(
            "%s of the pictures are not photographs, and are left out: %s.", f"{len(files):,}", some(files)
        )
    if folders and not found.present.all():
        without = rows.about.filter(~found.present).sort("file", "row").select("id", "row").iter_rows()
        names = [f"row {row}" if name is None else f"id {name}" for name, row in without]
        log.warning(
            "%s of %s rows have no usable photo: %s.", f"{len(names):,}", f"{len(rows):,}", some(names)
        )
    return found


def photo_counts(found: ListingPhotos) -> dict[str, Any]:
    """What a fit's summary says about its photos."""
    return {
        "photos": sum(map(len, found.files)),
        "rows_with": int(found.present.sum()),
        "rows_without": int((~found.present).sum()),
        "broken": len(found.broken),
        "placeholders": sum(map(is_digest, found.placeholders)),
        "graphics": len(found.graphics),
    }


def some(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED:,} more" if len(names) > NAMED else "")
