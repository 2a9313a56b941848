"""Readers written in Rust may panic on a damaged file, and print a backtrace before Python hears of it."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

_STDERR = 2
_holding = threading.RLock()


class Panic(Exception):
    """A reader gave up in the middle of its work."""


@contextmanager
def quiet_panics() -> Iterator[None]:
    """Raise `Panic` for one, and drop what it printed. Whatever else is printed comes afterwards."""
    with _holding, ExitStack() as stack:
        held = None
        with suppress(OSError):  # a program without a console has nothing to keep quiet
            held = stack.enter_context(_diverted())
        try:
            yield
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # each library has a class of its own
                raise
            if held:
                held.seek(0)
                held.truncate()
            raise Panic from None


@contextmanager
def _diverted() -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile(buffering=0) as held:
        original = os.dup(_STDERR)
        try:
            os.dup2(held.fileno(), _STDERR)
            yield held
        finally:
            os.dup2(original, _STDERR)
            os.close(original)
            held.seek(0)
            if printed := held.read():
                os.write(_STDERR, printed)
