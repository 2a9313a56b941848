"""Progress of long jobs. Library code reports; a front door listens and shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Say that `done` of the `total` steps of a stage are over. A total of 0 means that it is not known."""
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the reports made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def renamed(stage: str) -> Iterator[None]:
    """Report everything inside the block as one stage."""
    outer = _listener.get()
    with listening(lambda _, done, total: outer(stage, done, total) if outer else None):
        yield
