"""`explain --html`: the valuation of one listing on one page."""

import logging
import os
from base64 import b64encode
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from homeworth import photos as photo_tools
from homeworth.api.asking import PredictOptions, ask_row, estimate
from homeworth.api.evaluating import errors_of, held_out
from homeworth.api.explaining import COMPARED_FACTS, statement
from homeworth.api.predicting import answers
from homeworth.api.reporting import main_facts
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.model.deals import LEVEL, verdict
from homeworth.model.engine import Query
from homeworth.model.explain.statement import shown
from homeworth.model.state import ModelState
from homeworth.model.uncertainty.conformal import rows_needed
from homeworth.report.condensing import condensed

COMPARABLES = 5
OWN_FACTS = 8
OWN_PHOTOS = 4
SAME_PHOTOS = (
    0.97  # the likeness from which a folder's photos are taken for those that the model learned from
)

log = logging.getLogger(__name__)


def valuation(data: dict[str, Any], source: str = "") -> str:
    """The page."""
    from homeworth.report.pages import render

    return render("valuation", data, source)


def valuation_data(
    state: ModelState,
    source: Any,
    asking: PredictOptions,
    row: int,
    level: float,
    known_photos: PathLike | None = None,
) -> dict[str, Any]:
    """Every number and picture of the page. `statement` is what `explain` gives."""
    if known_photos is None and isinstance(asking.photos, str | os.PathLike):
        known_photos = asking.photos
    query, own_photos = _one_row(state, source, asking, row)
    found = statement(state, query, level, COMPARABLES)
    cells = {name: query.rows.facts[name][0] for name in main_facts(state)}
    facts = [(name, _cell(state, name, cell)) for name, cell in cells.items() if cell is not None]
    compared = facts[:COMPARED_FACTS]
    holdout = held_out(state, level) if state.holdout else None
    return {
        "statement": found,
        "brief": condensed(found),
        "verdict": _verdict(state, query, level),
        "facts": facts[:OWN_FACTS],
        "compared": compared,
        "comparable_facts": [
            [_cell(state, name, state.sales.facts[name][each["position"]]) for name, _ in compared]
            for each in found["comparables"]
        ],
        "photos": [_embedded(file, 480) for file in own_photos[:OWN_PHOTOS]],
        "comparable_photos": _comparable_photos(state, found["comparables"], known_photos),
        "learned_from": state.sales.about.height,
        "record": holdout and errors_of(holdout.about) | {"method": holdout.method},
    }


def _verdict(state: ModelState, query: Query, level: float) -> dict[str, Any] | None:
    """On the row's own price: as `deals` would give it, unless the model is too small for that range."""
    price = query.rows.about["price"][0]
    if price is None:
        return None
    found = estimate(state, query)
    if len(found.shapes[found.shape[0]].scores) >= rows_needed(LEVEL):
        level = LEVEL
    worth, low, high = answers(found, level).select("estimate", "low", "high").row(0)
    return asdict(verdict(price, worth, low, high, level)) | {"price": price}


def _cell(state: ModelState, name: str, cell: Any) -> str:
    return (
        ("yes" if cell else "no") if state.schema.facts[name] == "flag" and cell is not None else shown(cell)
    )


def _one_row(state: ModelState, source: Any, asking: PredictOptions, row: int) -> tuple[Query, list[Path]]:
    """The row with its photos' features, and the photos that could be used."""
    query, asking = ask_row(state, source, asking, row)
    if query.photos is None or asking.photos is None:
        return query, []
    used = query.photos.files[0]
    if isinstance(asking.photos, str | os.PathLike):
        return query, [Path(asking.photos) / name for name in used]
    given = [Path(file) for file in asking.photos[0]]
    return query, [file for file in given if file.name in used and file.name not in query.photos.broken]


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
    for at in np.flatnonzero(found.present):
        if state.sales.likeness(found.features[at])[positions[at]] >= SAME_PHOTOS:
            pictures[at] = _embedded(Path(folder) / found.files[at][0], 240)
    if not any(pictures):
        log.info("The comparables' photos are not in %s. Name their folder with --known-photos.", folder)
    return pictures


def _embedded(file: Path, size: int) -> str:
    return "data:image/jpeg;base64," + b64encode(photo_tools.thumbnail_jpeg(file, size)).decode()
