"""What the library has to tell a user, as data: a code and its fields. `report/sentences/` has the words."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

log = logging.getLogger("homeworth")


@dataclass(frozen=True)
class Audience:
    """Who reads a notice. An option is `--as-of` in a terminal, `as_of` in code, and a field on a page."""

    door: Literal["terminal", "code", "page"] = "code"
    labels: Mapping[str, str] | None = None  # for a client: the facts' readable names, and dates in words
    files: Mapping[str, str] = field(default_factory=dict)  # the user's names for our temporary paths


_audience: ContextVar[Audience | None] = ContextVar("audience", default=None)


def audience() -> Audience:
    """The readers of what is worded now: a program's author, unless a front door has said otherwise."""
    return _audience.get() or Audience()


@contextmanager
def addressing(**changes: Any) -> Iterator[None]:
    """Inside the block, notices are worded for an audience with these fields."""
    token = _audience.set(Audience(**vars(audience()) | changes))
    try:
        yield
    finally:
        _audience.reset(token)


class Notice:
    """`Notice("tables.no_sheet", file=..., sheet=...)`. As text, it is worded for the current audience."""

    __slots__ = ("code", "fields")

    def __init__(self, code: str, /, **fields: Any) -> None:
        self.code, self.fields = code, fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notice) and (self.code, self.fields) == (other.code, other.fields)

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"Notice({self.code!r}, **{self.fields!r})"

    def __str__(self) -> str:
        from homeworth.report.sentences import worded

        return worded(self.code, self.fields, audience())


def tell(code: str, /, **fields: Any) -> None:
    """Log a notice that says how the user's input was understood."""
    log.info(Notice(code, **fields))


@contextmanager
def only_warnings() -> Iterator[None]:
    """Inside the block, `tell` says nothing."""
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)


def warn(code: str, /, **fields: Any) -> None:
    """Log a notice that the user may have to act on."""
    log.warning(Notice(code, **fields))
