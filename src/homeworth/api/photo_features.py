"""`photos features`: what the encoder makes of photos, as a table for other tools."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from homeworth.api.calls import fields_of, public
from homeworth.api.glossary import Column, ColumnList
from homeworth.api.photo_input import encode, photo_paths
from homeworth.api.sources import read_options
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos import Encoding, PhotoSettings, encode_listings
from homeworth.photos.listings import ListingPhotos
from homeworth.photos.match import photos_under
from homeworth.tables import Columns, Joins, ReadOptions, Source, Where, read_sales, source_list


@public
def photo_features(
    photos: PathLike,
    table: Source | None = None,
    *,
    encoder: str | PhotoSettings | Encoding | None = None,
    price: Column | None = None,
    date: Column | None = None,
    id: Column | None = None,
    label: Column | None = None,
    ignore: ColumnList | None = None,
    use: ColumnList | None = None,
    keep: str | Sequence[str] | None = None,
    where: Where | None = None,
    market: Column | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    columns: Columns | None = None,
    dayfirst: bool | None = None,
) -> pl.DataFrame:
    """Export what the encoder makes of photos, for other tools.

    Parameters
    ----------
    photos : path
        The folder of photos.
    table
        A table of prices, to get features for each of its rows. Without it, each photo gets a row.
    encoder : str, PhotoSettings or Encoding
        The encoder. It may be a model's `state.encoding`, tuned or not.
    market : str or int
        The column that names each row's market, or `"file"` for one market a table.

    Returns
    -------
    polars frame
        `photo` (or `row`, `id`, `price` and `photos`), `note`, and `feature_1` onwards. The features are null
        where no photo could be used.
    """
    options = read_options(**fields_of(ReadOptions, locals()))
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
        rows = read_sales(source_list(table), options).rows
        found = encode(rows, *photo_paths(rows, folder), encoder, None)
        about = rows.about.select(
            "row", "id", "price", photos=pl.Series(found.files, dtype=pl.List(pl.String))
        )
    if not found.present.any():
        raise HomeworthError(f"None of the photos in {folder} could be used, so there are no features.")
    return about.hstack(_columns(found))


def _columns(found: ListingPhotos) -> pl.DataFrame:
    names = [f"feature_{number + 1}" for number in range(found.features.shape[1])]
    said = (" ".join(map(str, own)) for own in found.notes)
    notes = [note or "no photo" * (not files) for note, files in zip(said, found.files, strict=True)]
    features = pl.DataFrame(found.features, names, orient="row", nan_to_null=True)
    return pl.DataFrame({"note": notes}).hstack(features)
