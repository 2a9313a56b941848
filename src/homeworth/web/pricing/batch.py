"""A table under Price many, which is held so that its columns can be corrected and it priced again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import FormData

from homeworth.api.asking import PredictOptions
from homeworth.api.photo_input import PhotoInput, photo_paths
from homeworth.errors import HomeworthError
from homeworth.tables import Table
from homeworth.web.intake.albums import save_photos
from homeworth.web.intake.notices import gathering
from homeworth.web.intake.refusals import Refusal, blaming, refusal_of, renamed
from homeworth.web.intake.uploads import DAY_ORDERS, files_of, private_folder, read_uploaded, texts_of
from homeworth.web.models.served import Served
from homeworth.web.pricing.appraisal import Options
from homeworth.web.pricing.folder_photos import FolderPhotos
from homeworth.web.pricing.matching import (
    Match,
    asking_header,
    check_prices,
    check_related,
    corrected,
    matches_of,
)
from homeworth.web.pricing.priced import Priced


@dataclass(frozen=True)
class Outcome:
    """One try at pricing it. It has a `refusal` or is `priced`."""

    typed: dict[str, str]
    matches: list[Match]
    notices: list[str]
    folder_photos: FolderPhotos | None = None
    priced: Priced | None = None
    refusal: Refusal | None = None


@dataclass(eq=False)
class Batch:
    """The table is in memory. Only its photos are on disk, until `release`."""

    served: Served
    table: Table
    notices: list[str]  # of its reading
    album: "TemporaryDirectory[str] | None" = None
    photos: Path | None = None
    outcome: Outcome = field(init=False)

    @staticmethod
    def of(served: Served, form: FormData) -> "Batch":
        """Refuses what is no table at all. One that cannot be priced as it is waits for corrections."""
        with gathering() as notices:
            table = read_uploaded(form)
        if not len(table):
            raise Refusal(f"{table.name} has no data rows.", "table")
        batch = Batch(served, table, [*notices, *map(str, table.notes)])
        try:
            if photos := files_of(form, "photos"):
                batch.album = private_folder()
                batch.photos = save_photos(photos, Path(batch.album.name))
            batch.price(texts_of(form), confirmed=False)
        except BaseException:
            batch.release()
            raise
        return batch

    @property
    def size(self) -> int:
        """In bytes, with about as much again for its answers."""
        photos = sum(file.stat().st_size for file in self.photos.rglob("*")) if self.photos else 0
        return 2 * int(self.table.cells.estimated_size()) + photos

    def release(self) -> None:
        """Delete its photos."""
        if self.album:
            self.album.cleanup()

    def price(self, typed: Mapping[str, str], *, confirmed: bool) -> None:
        """`confirmed` says that the user has seen how the columns are matched, and the column of prices."""
        served, typed, names = (
            self.served,
            dict(typed),
            {str(self.photos): "the upload"} if self.photos else {},
        )
        matches, folder, priced, refusal = matches_of(served, self.table), None, None, None
        with gathering() as notices:
            try:
                options = Options.of(served.model.state, typed).checked()
                table = corrected(served, self.table, typed)
                matches = matches_of(served, table) if table.assigned else matches
                typed |= {f"column.{one.header}": one.column for one in matches}
                if not confirmed and typed.get("judge"):
                    typed["price"] = asking_header(served, table, matches)
                served.model.state.schema.matched(table)  # says why a table without a header cannot be
                folder = None if self.photos else FolderPhotos.of(served, table)
                photos = self.photos or (folder.for_pricing() if folder and typed.get("folder") else None)
                if not self._has_photos(table, photos):
                    check_related(served, table.name, matches, confirmed=confirmed)
                with blaming("price"):
                    price = table.find(typed["price"]) if typed.get("price") else None
                order = DAY_ORDERS.get(typed.get("order", ""))
                asking = PredictOptions(photos, options.as_of, options.market, price, dayfirst=order)
                with blaming("", names):
                    found = Priced.of(served, table, asking, options.level)
                if not found.answers["estimate"].count():
                    raise Refusal(f"No row of {table.name} could be priced. {found.answers['note'][0]}")
                if not confirmed:
                    check_prices(found.summary.get("counts", {}), table.name)
                priced = found
            except HomeworthError as error:
                refusal = refusal_of(error)
        notices = self.notices + [renamed(notice, names) for notice in notices if priced]
        self.outcome = Outcome(typed, matches, notices, folder, priced, refusal)

    def _has_photos(self, table: Table, photos: PhotoInput | None) -> bool:
        if photos is None or not self.served.sees_photos:
            return False
        return any(photo_paths(self.served.model.state.schema.apply(table, dayfirst=True), photos)[0])
