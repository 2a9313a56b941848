"""The ways in which a user names the tables to join."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from homeworth.files import split_join
from homeworth.tables.formats.sources import Source, source_list

# A table or several. Each may name its key, as `"FILE:KEY"` or `(table, "KEY")`.
Joins: TypeAlias = Source | tuple[Source, str] | Sequence[Source | tuple[Source, str]]


class JoinRequest(NamedTuple):
    """One table to join."""

    source: Source
    sheet: str | None = None
    key: str | None = None


def join_requests(join: Joins | None) -> list[JoinRequest]:
    """Each table to join, with its sheet and key where those are named."""
    items = [] if join is None else [join] if _is_pair(join) else source_list(join)
    return [_request(item) for item in items]


def _is_pair(item: object) -> bool:
    """Whether this is a table and its key, and not two tables."""
    if not (isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], str | None)):
        return False
    return item[1] is None or not os.path.isfile(split_join(item[1])[0])


def _request(item: Source) -> JoinRequest:
    if isinstance(item, tuple) and _is_pair(item):
        return _request(item[0])._replace(key=item[1])  # type: ignore[arg-type]
    return JoinRequest(*split_join(item)) if isinstance(item, str | os.PathLike) else JoinRequest(item)
