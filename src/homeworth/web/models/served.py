"""The models that the server has, and which of them gives the prices."""

import secrets
import threading
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from homeworth.api.model import Model
from homeworth.api.valuing import SAME_PHOTOS
from homeworth.errors import HomeworthError
from homeworth.photos import encode_listings
from homeworth.web.intake.refusals import Refusal
from homeworth.web.models.fields import Form

MOST_MODELS = 10


@dataclass(eq=False)
class Served:
    """A model, with what pages need of it worked out once."""

    model: Model
    name: str  # of its file
    photos: Path | None = None  # the folder that it learned from
    on_disk: bool = True  # whether the user has it as a file
    notices: list[str] = field(default_factory=list)  # of its fit
    demo: str = ""  # where a demo's sales come from
    key: str = field(default_factory=lambda: secrets.token_urlsafe(6))

    @property
    def sees_photos(self) -> bool:
        """Whether it learned from photos."""
        return self.model.state.encoding is not None

    @property
    def folder(self) -> Path | None:
        """Where the photos of a table's rows may be looked for."""
        return self.photos if self.sees_photos else None

    @cached_property
    def form(self) -> Form:
        """The fields of one home."""
        return Form.of(self.model.state)

    @cached_property
    def figures(self) -> dict[str, Any] | None:
        """Its errors on held-out rows, if it has enough of those."""
        try:
            return self.model.evaluate()
        except HomeworthError:
            return None

    @cached_property
    def report(self) -> str:
        """A whole page."""
        return self.model.report()

    @cached_property
    def sale_photos(self) -> dict[int, Path]:
        """By position, a photo of each training row that has one in the folder."""
        sales = self.model.state.sales
        if self.folder is None:
            return {}
        files = sales.photo_files(np.arange(sales.about.height), self.folder)
        found = {position: own for position, own in enumerate(files) if own}
        return {position: own[0] for position, own in found.items()} if self._are_its_own(found) else {}

    def _are_its_own(self, found: dict[int, list[Path]]) -> bool:
        """A name is not enough: `17.jpg` in another folder shows another home. So a few are looked at."""
        state, sample = self.model.state, list(found)[:: len(found) // 5 + 1]
        if not sample or state.encoding is None or state.sales.features is None:
            return False
        files = [found[position] for position in sample]
        try:
            seen = encode_listings(files, state.encoding, folder=self.photos, placeholders=state.placeholders)
        except HomeworthError:  # the encoder is not to be had, and facts alone can still be priced
            return False
        likeness = [state.sales.likeness(seen.features[at])[position] for at, position in enumerate(sample)]
        return bool(np.median(np.nan_to_num(likeness)) >= SAME_PHOTOS)


class Models:
    """A new model gives the prices only if there was none, or once the user says so."""

    def __init__(self) -> None:
        self.all: list[Served] = []  # the newest first
        self.current: Served | None = None
        self._lock = threading.Lock()

    def check_room(self) -> None:
        """Refuse a further model when only one that is not downloaded could make way for it."""
        if len(self.all) >= MOST_MODELS and not self._spare():
            message = f"The server holds {MOST_MODELS} models, its limit. Download the older ones first."
            raise Refusal(message, status=409)

    def _spare(self) -> list[Served]:
        return [each for each in self.all if each.on_disk and each is not self.current]

    def add(self, served: Served) -> None:
        """Take a model in."""
        with self._lock:
            leaving = self._spare()[-1:] if len(self.all) >= MOST_MODELS else []
            self.all = [served, *(each for each in self.all if each not in leaving)]
            self.current = self.current or served

    def need(self) -> Served:
        """The model that gives the prices."""
        if self.current is None:
            raise Refusal("There is no model yet. Learn one from a table, or open a model file.", status=409)
        return self.current

    def find(self, key: str) -> Served:
        """A model by its key."""
        for served in self.all:
            if served.key == key:
                return served
        raise Refusal("The server no longer has that model.", status=404)
