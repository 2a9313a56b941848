"""The library's notices, which the command line prints, gathered for the request that caused them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from homeworth.web.intake.refusals import renamed

_gathered: ContextVar[list[str] | None] = ContextVar("notices", default=None)


class _Gatherer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (notices := _gathered.get()) is not None and (message := record.getMessage()) not in notices:
            notices.append(message)


_GATHERER = _Gatherer()


@contextmanager
def gathering() -> Iterator[list[str]]:
    """Yield a list that fills with the notices of this block, whatever other threads log meanwhile."""
    log = logging.getLogger("homeworth")
    log.addHandler(_GATHERER)
    if not log.isEnabledFor(logging.INFO):
        log.setLevel(logging.INFO)
    notices: list[str] = []
    token = _gathered.set(notices)
    try:
        yield notices
    finally:
        _gathered.reset(token)


@contextmanager
def renaming_notices() -> Iterator[dict[str, str]]:
    """Yield a dict for our temporary names and the user's, which replace them in the gathered notices."""
    names: dict[str, str] = {}
    try:
        yield names
    finally:
        if notices := _gathered.get():
            notices[:] = [renamed(notice, names) for notice in notices]
