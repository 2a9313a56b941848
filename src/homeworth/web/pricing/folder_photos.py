"""Photos from the server's folder for a table's rows. An id alone does not make one a row's own."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from homeworth.model.pricing.photo_input import photo_paths
from homeworth.options.kinds import PhotoInput
from homeworth.tables import Rows, Table
from homeworth.web.models.served import Served

SAMPLES = 4
_SAME_SPOT = 0.003  # degrees, since some portals blur a listing's place anew each time
_COMPARED = 12  # facts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FolderPhotos:
    """Each row's files, without those that the model knows to show another home."""

    folder: Path
    files: list[list[Path]]
    strangers: int  # rows that were denied a photo

    @staticmethod
    def of(served: Served, table: Table) -> "FolderPhotos | None":
        """If most rows that can be checked are strangers, so are the rest, and none gets a photo."""
        if (folder := served.folder) is None:
            return None
        rows = served.model.state.schema.apply(table, dayfirst=True)
        files, owners = photo_paths(rows, folder)[0], served.sale_of_file
        pairs = {row: owners[file] for row, own in enumerate(files) for file in own if file in owners}
        checked = np.array(list(pairs), int)
        other = checked[_differ(served, rows.take(checked), list(pairs.values()))] if pairs else checked
        if 2 * len(other) > len(checked):
            other = np.flatnonzero([bool(own) for own in files])
        denied = set(other.tolist())
        kept = [[] if row in denied else own for row, own in enumerate(files)]
        return FolderPhotos(folder, kept, len(denied))

    @property
    def rows(self) -> list[int]:
        """The positions of those that have a photo."""
        return [row for row, own in enumerate(self.inside().files) if own]

    def inside(self) -> "FolderPhotos":
        """Without the paths that a table names outside the folder."""
        files = [[file for file in own if file.is_relative_to(self.folder)] for own in self.files]
        return replace(self, files=files)

    def for_pricing(self) -> PhotoInput:
        """The folder itself where it can be, since then a row that finds no photo is told so."""
        if not self.strangers:
            return self.folder
        log.warning(
            "The server's photos are not used for %s of the rows: their ids are those of other homes.",
            f"{self.strangers:,}",
        )
        return self.inside().files


def _differ(served: Served, rows: Rows, positions: list[int]) -> np.ndarray:
    """Whether each row lies elsewhere than its training row, or differs from it in a third of its facts."""
    state = served.model.state
    about, importance = state.sales.about[positions], state.engine.importance
    apart = (rows.about["lat"] - about["lat"]).abs() + (rows.about["lon"] - about["lon"]).abs()
    given, unlike = np.zeros((2, len(positions)))
    for name in sorted(state.sales.facts.columns, key=lambda name: -importance.get(name, 0))[:_COMPARED]:
        other = rows.facts[name] != state.sales.facts[name].gather(positions)
        given += other.is_not_null().to_numpy()
        unlike += other.fill_null(False).cast(pl.Int8).to_numpy()
    return (apart > _SAME_SPOT).fill_null(False).to_numpy() | (3 * unlike > given)
