"""What each linked photo is to be called, so that it matches its row. An id never chooses a path."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from homeworth.files import RESERVED_ON_WINDOWS
from homeworth.notices import Notice
from homeworth.photos.match import id_key

_BETWEEN_LINKS = re.compile(r"""[\s,;|"']+(?=https?://)""", re.IGNORECASE)
_LONGEST_ID = 150  # bytes; file systems allow a name 255


@dataclass(frozen=True)
class Wanted:
    """One row's link. `stem` is the file's name without its ending, or "" where `problem` says why not."""

    row: int
    id: str
    link: str
    stem: str
    problem: Notice | None = None


def links_in(cell: str | None) -> list[str]:
    """The links of a cell, which may hold several, side by side or as a JSON list."""
    text = (cell or "").strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1].replace("\\/", "/").strip("\"' ")
    return list(dict.fromkeys(link for link in _BETWEEN_LINKS.split(text) if link))


def name_photos(rows: Sequence[int], ids: Sequence[str | None], cells: Sequence[str | None]) -> list[Wanted]:
    """An id's only photo takes the id as its name. Several are told apart by a hash of their links.

    A count would not do: `17_2` may be another row's id, and links may come in another order next time.
    """
    wanted = []
    by_id: defaultdict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
    for row, given, cell in zip(rows, ids, cells, strict=True):
        name = (given or "").strip()
        for link in links_in(cell):
            if problem := _unfit(name):
                wanted.append(Wanted(row, name, link, "", problem))
            else:
                by_id[id_key(name)].setdefault(link, (row, name))
    for links in by_id.values():
        for link, (row, name) in links.items():
            mark = f"_{hashlib.sha256(link.encode()).hexdigest()[:10]}" if len(links) > 1 else ""
            wanted.append(Wanted(row, name, link, name + mark))
    return sorted(wanted, key=lambda photo: photo.row)


def _unfit(name: str) -> Notice | None:
    if not name:
        return Notice("photos.no_id")
    reserved = name[0] == "." or RESERVED_ON_WINDOWS.search(f"{name}.jpg")
    if reserved or not name.isprintable() or len(name.encode()) > _LONGEST_ID:
        return Notice("photos.bad_id")
    return None
