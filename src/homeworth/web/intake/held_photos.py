"""The photos of one home. They are held in memory, so that changing a fact need not send them again."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image
from starlette.datastructures import UploadFile

from homeworth.arrays import Floats
from homeworth.model.state import ModelState
from homeworth.photos import BrokenPhoto, region_effects, thumbnail_jpeg
from homeworth.web import limits
from homeworth.web.intake.refusals import Refusal
from homeworth.web.intake.uploads import check_size, private_folder, shown_name

THUMBNAIL = 480


@dataclass(eq=False)
class Photo:
    """The upload is kept as it came, since a model knows the photos that it learned from by their bytes."""

    name: str
    content: bytes
    thumbnail: bytes
    _effects: dict[str, Floats] = field(default_factory=dict)

    @staticmethod
    def of(file: UploadFile) -> "Photo":
        """Refuses what is not a photo, or is too large."""
        name = shown_name(file, "without a name")
        check_size(file.size, limits.PHOTO_BYTES, f"The photo {name}", "photos")
        photo = Photo(name, file.file.read(), b"")
        try:
            with as_files([photo]) as [path]:
                photo.thumbnail = thumbnail_jpeg(path, THUMBNAIL)
        except BrokenPhoto as error:
            raise Refusal(str(BrokenPhoto(name, error.reason)), "photos") from error
        return photo

    @property
    def size(self) -> tuple[int, int]:
        """Of the thumbnail, which is upright."""
        return Image.open(io.BytesIO(self.thumbnail)).size

    def effects(self, state: ModelState, model_key: str) -> Floats:
        """What each cell of a grid over the photo adds to the log price."""
        if state.encoding is None:
            raise Refusal("This model did not learn from photos.", status=404)
        if model_key not in self._effects:
            with as_files([self]) as [path]:
                self._effects[model_key] = region_effects(path, state.encoding, state.photo_score)
        return self._effects[model_key]


def check_count(count: int) -> None:
    """Refuse more photos than one home, or one call without a table, may have."""
    if count > limits.HOME_PHOTOS:
        raise Refusal(f"There are more than the limit of {limits.HOME_PHOTOS} photos.", "photos", 413)


@contextmanager
def as_files(photos: Sequence[Photo]) -> Iterator[list[Path]]:
    """The photos as files named 1, 2 and so on, for the length of the block."""
    if not photos:
        yield []
        return
    with private_folder() as folder:
        paths = [Path(folder, str(number)) for number in range(1, len(photos) + 1)]
        for path, photo in zip(paths, photos, strict=True):
            path.write_bytes(photo.content)
        yield paths
