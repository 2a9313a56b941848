"""An open model, with what pages need of it worked out once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from homeworth.api.appraisal.valuation import SAME_PHOTOS
from homeworth.api.model import Model
from homeworth.errors import HomeworthError
from homeworth.photos import encode_listings
from homeworth.web.models.encoder_download import EncoderDownload
from homeworth.web.models.fields import Form
from homeworth.web.models.records import ModelRecord


@dataclass(eq=False)
class Served:
    """A model and its record."""

    model: Model
    record: ModelRecord

    @property
    def key(self) -> str:
        """What addresses and forms call it."""
        return self.record.key

    @property
    def name(self) -> str:
        """What the user calls it."""
        return self.record.name

    @property
    def sees_photos(self) -> bool:
        """Whether it learned from photos."""
        return self.model.state.encoding is not None

    @property
    def folder(self) -> Path | None:
        """Where the photos of a table's rows may be looked for."""
        folder = self.record.photo_folder
        return Path(folder) if folder and self.sees_photos and Path(folder).is_dir() else None

    @cached_property
    def form(self) -> Form:
        """The fields of one home."""
        return Form.of(self.model.state)

    @cached_property
    def report(self) -> str:
        """A whole page."""
        return self.model.report()

    @cached_property
    def sale_files(self) -> dict[int, list[Path]]:
        """By position, the files in the folder that are named as a training row's photos were."""
        sales = self.model.state.sales
        if self.folder is None:
            return {}
        files = sales.photo_files(np.arange(sales.about.height), self.folder)
        return {position: own for position, own in enumerate(files) if own}

    @cached_property
    def sale_of_file(self) -> dict[Path, int]:
        """The reverse of `sale_files`."""
        return {file: position for position, own in self.sale_files.items() for file in own}

    @cached_property
    def download(self) -> EncoderDownload:
        """Of its photo encoder. Until that is `ready`, pages do without photos."""
        return EncoderDownload(self.model.state.encoding)

    @property
    def sale_photos(self) -> dict[int, Path]:
        """By position, a photo of each training row that has one in the folder."""
        return self._sale_photos if self.download.ready else {}

    @cached_property
    def _sale_photos(self) -> dict[int, Path]:
        found = self.sale_files
        return {position: own[0] for position, own in found.items()} if self._are_its_own(found) else {}

    def _are_its_own(self, found: dict[int, list[Path]]) -> bool:
        """A name is not enough: `17.jpg` in another folder shows another home. So a few are looked at."""
        state, sample = self.model.state, list(found)[:: len(found) // 5 + 1]
        if not sample or state.encoding is None or state.sales.features is None:
            return False
        files = [found[position] for position in sample]
        try:
            seen = encode_listings(files, state.encoding, folder=self.folder, placeholders=state.placeholders)
        except HomeworthError:  # the encoder is not to be had, and facts alone can still be priced
            return False
        likeness = [state.sales.likeness(seen.features[at])[position] for at, position in enumerate(sample)]
        return bool(np.median(np.nan_to_num(likeness)) >= SAME_PHOTOS)
