"""Learning a model in the browser: the one draft, its fit, and the model that comes of it."""

import re
import shutil
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from starlette.datastructures import UploadFile

from homeworth import town
from homeworth.api import demo
from homeworth.api.model import load
from homeworth.errors import HomeworthError
from homeworth.web import limits
from homeworth.web.intake.refusals import Refusal, blaming, renamed
from homeworth.web.intake.uploads import SavedTable, private_folder, save_photos, save_table, shown_name
from homeworth.web.learning.draft import Draft
from homeworth.web.learning.fit_job import FitJob
from homeworth.web.models.served import Models, Served

_MODEL = "model.homeworth"


def demo_sales() -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """Earlier sales, later ones and their source: Ames, or without the demo extra the simulated town."""
    try:
        return *demo.demo_tables(), demo.AMES
    except HomeworthError:
        sales = town.simulate(1000).sales.sort("sale_date", "id")
        return sales[:900], sales[900:], "A simulated town: its homes and prices are made up."


class Workshop:
    """A draft's files stay until it is learned from or discarded, so a failed fit can be tried again."""

    def __init__(self, models: Models, photos: Path | None, encoder: str | None) -> None:
        self.models, self.photos, self.encoder = models, photos, encoder
        self.draft: Draft | None = None
        self.job: FitJob | None = None
        self._lock = threading.RLock()

    @property
    def fitting(self) -> bool:
        """Whether a fit is running."""
        job = self.job
        return job is not None and job.running

    @contextmanager
    def _idle(self) -> Iterator[None]:
        with self._lock:
            if self.fitting:
                raise Refusal("A fit is running. Wait for it, or cancel it.", status=409)
            yield

    def upload(
        self, table: Sequence[UploadFile], photos: Sequence[UploadFile], typed: Mapping[str, str]
    ) -> None:
        """Start a draft. A file that is no table at all is refused, and an earlier draft then stays."""
        with self._idle():
            folder = private_folder()
            try:
                saved = save_table(table, Path(folder.name))
                draft = Draft(folder, saved, save_photos(photos, Path(folder.name)))
                draft.revise({"sheet": typed.get("sheet", "")})
                if draft.refusal and not draft.examples:
                    raise draft.refusal
            except BaseException:
                folder.cleanup()
                raise
            self.discard()
            self.draft = draft

    def start_demo(self) -> None:
        """A quick fit of the demo's earlier sales."""
        with self._idle():
            if self.draft:
                raise Refusal("A table is waiting to be learned from. Discard it first.", status=409)
            earlier, _, source = demo_sales()
            folder = private_folder()
            saved = SavedTable(Path(folder.name, "demo-sales.csv"), "demo-sales.csv")
            earlier.write_csv(saved.path)
            self.draft = Draft(folder, saved, None, source)
            self.revise({"fast": "on"}, start=True)

    def revise(self, typed: Mapping[str, str], *, start: bool) -> Draft:
        """Take the user's corrections and, with `start`, fit if they are in order."""
        with self._idle():
            if (draft := self.draft) is None:
                raise Refusal("No table is waiting to be learned from. Upload one.", status=409)
            self.job = None
            draft.revise(typed)
            if start and not draft.refusal:
                self.models.check_room()
                self._start(draft)
            return draft

    def _start(self, draft: Draft) -> None:
        options = draft.options | {"fast": bool(draft.typed.get("fast"))}
        own_folder = self.photos if draft.typed.get("folder") and not draft.photos else None
        if photos := draft.photos or own_folder:
            options |= {"photos": str(photos), "encoder": self.encoder}
        file = Path(draft.folder.name, _MODEL)

        def ended(job: FitJob) -> None:
            job.error, draft.touched = renamed(job.error, draft.names), time.monotonic()
            if job.notices is None or job.cancelled:
                return
            notices = [renamed(notice, draft.names) for notice in job.notices]
            stem = re.sub(r"[^\w-]+", "-", draft.table.name.split(".")[0]).strip("-") or "model"
            try:
                served = Served(load(file), f"{stem}.homeworth", own_folder, False, notices, draft.demo)
            except HomeworthError as error:
                job.error = renamed(str(error), {str(file): "The new model"})
                return
            self.models.add(served)
            self.draft = None
            draft.folder.cleanup()

        job = {
            "table": str(draft.table.path),
            "name": draft.table.name,
            "options": options,
            "model": str(file),
        }
        self.job = FitJob(job, ended)

    def cancel(self) -> None:
        """End a fit that is running. Its draft stays."""
        if (job := self.job) and job.running:
            job.cancel()

    def discard(self) -> None:
        """Remove the draft and its files."""
        with self._idle():
            draft, self.draft, self.job = self.draft, None, None
            if draft:
                draft.folder.cleanup()

    def open_model(self, files: Sequence[UploadFile]) -> None:
        """Take in a model file, and price with it."""
        if len(files) != 1:
            raise Refusal("Choose one model file.", "model")
        name = shown_name(files[0], _MODEL)
        self.models.check_room()
        with private_folder() as folder, blaming("model", {str(path := Path(folder, _MODEL)): name}):
            with path.open("xb") as saved:
                shutil.copyfileobj(files[0].file, saved)
            # The server's folder is the first model's. A later one's photos may merely have the same names.
            served = Served(load(path), name, None if self.models.all else self.photos)
        self.models.add(served)
        self.models.current = served

    def sweep(self) -> None:
        """Remove a draft that was abandoned."""
        with self._lock:
            if (
                self.draft
                and not self.fitting
                and time.monotonic() - self.draft.touched >= limits.DRAFT_SECONDS
            ):
                self.discard()

    def close(self) -> None:
        """Leave no process and no file behind."""
        with self._lock:
            self.cancel()
            self.discard()
