"""Downloading the photos that a table links to."""

from pathlib import Path

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos.fetch_client import FetchLimits
from homeworth.photos.fetching.downloading import Fetched, fetch_wanted
from homeworth.photos.fetching.names import name_photos
from homeworth.tables import Joins, Source, Table, Where, id_column, read_table, text_column, wanted_rows


def fetch_photos(
    table: Source,
    column: str,
    folder: PathLike,
    *,
    id: str | None = None,
    where: Where | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    limits: FetchLimits | None = None,
) -> Fetched:
    """Save each link of `column` in `folder`, named by its row's id. Photos already there are kept."""
    given = read_table(table, sheet=sheet, encoding=encoding, join=join)
    header = given.find(column)
    rows = np.flatnonzero(wanted_rows([given], where))
    links = text_column(given, header).gather(rows)
    if not links.str.contains(r"(?i)https?:").any():
        raise HomeworthError(
            f"The column {header!r} of {given.name} has no http or https link. Name another with --column."
        )
    ids = text_column(given, _id_column(given) if id is None else id).gather(rows)
    wanted = name_photos((rows + given.first_row).tolist(), ids.to_list(), links.to_list())
    return fetch_wanted(wanted, Path(folder), limits or FetchLimits())


def _id_column(table: Table) -> str:
    """The one that `fit` will match the photos by."""
    try:
        header = id_column(table)
    except HomeworthError as error:
        raise HomeworthError(
            f"Name the id column with --id COL, as it could not be worked out. {error}"
        ) from error
    if header is None:
        raise HomeworthError(
            f"{table.name} has no id column to name the photos by. Name one with --id COL, or add one."
        )
    return header
