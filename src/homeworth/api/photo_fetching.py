"""Downloading the photos that a table links to."""

from pathlib import Path

import numpy as np

from homeworth.api.calls import public
from homeworth.api.glossary import Column
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos.fetch_client import FetchLimits
from homeworth.photos.fetching.downloading import Fetched, fetch_wanted
from homeworth.photos.fetching.names import name_photos
from homeworth.tables import (
    Joins,
    Source,
    Table,
    Where,
    id_column,
    read_table,
    text_column,
    wanted_rows,
)


@public
def fetch_photos(
    table: Source,
    column: Column,
    folder: PathLike,
    *,
    id: Column | None = None,
    where: Where | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    limits: FetchLimits | None = None,
) -> Fetched:
    """Download the photos that a table links to, each named by its row's id. Those already there are kept.

    Parameters
    ----------
    column : str or int
        The column of links.
    folder : path
        Where the photos go.
    limits : FetchLimits
        Limits on size, time and rate, from `homeworth.photos.fetch_client`.

    Returns
    -------
    Fetched
        The counts `fetched` and `already_there`, and the links that `failed` or were `postponed`.
    """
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
