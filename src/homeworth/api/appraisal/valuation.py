"""`explain --html`: the valuation of one home, as a page to hand to a client."""

import logging
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np

from homeworth import outputs
from homeworth import photos as photo_tools
from homeworth.api.calls import public
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.appraisal.picking import Asked, outside_first
from homeworth.model.state import ModelState
from homeworth.options.groups import PageOptions

OWN_PHOTOS = 4
SAME_PHOTOS = 0.97  # the likeness from which a photo is taken for one that the model learned from

log = logging.getLogger(__name__)


@public
def write_grid(statement: dict[str, Any], path: PathLike, *, force: bool = False) -> None:
    """Write a statement's grid as a workbook. A failure leaves an older file whole.

    Parameters
    ----------
    statement : Statement
        What `Model.explain` returned.
    path : path
        The file to write, whose name ends in `.xlsx`.
    force : bool, default False
        Replace a file that homeworth did not write, or that has changed since.
    """
    from homeworth.report.grid_workbook import write_workbook

    with outputs.GRID.writing(path, force=force) as temporary:
        write_workbook(statement, temporary)


def valuation(data: dict[str, Any], source: str = "") -> str:
    """The page of what `page_data` returned."""
    from homeworth.report.pages import render

    return render("valuation", data, source)


def page_data(state: ModelState, found: dict[str, Any], asked: Asked, head: PageOptions) -> dict[str, Any]:
    """Every number and picture of the page of a statement."""
    if head.logo is not None and not Path(head.logo).is_file():
        raise HomeworthError(f"There is no logo at {head.logo}.")
    if not found["currency"] and found["market"] is None:
        log.info("The table named no currency. To show one, name it in a columns file: `fit --columns`.")
    return {
        "statement": found,
        "title": head.title,
        "preparer": head.preparer,
        "remarks": head.remarks,
        "logo": "" if head.logo is None else _embedded(Path(head.logo), 480),
        "photos": [_embedded(file, 640) for file in asked.photos[:OWN_PHOTOS]],
        "comparable_photos": _comparable_photos(
            state, found["comparables"], head.known_photos or asked.folder
        ),
        "ask_for": [state.schema.label(name) for name in found["ask_for"]],
        "learned_from": state.sales.about.height,
    }


def _comparable_photos(
    state: ModelState, comparables: list[dict[str, Any]], folder: PathLike | None
) -> list[str]:
    """A photo or "" for each. A name is not enough: `17.jpg` in another folder may show another home."""
    pictures = [""] * len(comparables)
    if folder is None or state.encoding is None or state.sales.features is None or not comparables:
        return pictures
    if not Path(folder).is_dir():
        raise HomeworthError(f"There is no folder of photos at {folder}.")
    positions = np.array([each["position"] for each in comparables])
    files = state.sales.photo_files(positions, Path(folder))
    found = photo_tools.encode_listings(
        files, state.encoding, folder=Path(folder), placeholders=state.placeholders
    )
    for at in np.flatnonzero(found.present).tolist():
        if state.sales.likeness(found.features[at])[positions[at]] >= SAME_PHOTOS:
            pictures[at] = _embedded(Path(folder) / outside_first(found, at)[0], 240)
    if not any(pictures):
        log.info("The comparables' photos are not in %s. Name their folder with --known-photos.", folder)
    return pictures


def _embedded(file: Path, size: int) -> str:
    return "data:image/jpeg;base64," + b64encode(photo_tools.thumbnail_jpeg(file, size)).decode()
