"""Readers written in Rust may panic on a damaged file. Python sees that as a `BaseException`."""

from collections.abc import Iterator
from contextlib import contextmanager

from homeworth.errors import HomeworthError


@contextmanager
def refusing_damage(code: str, file: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a panic in the block, or one of `errors`, into the error with this code."""
    try:
        yield
    except HomeworthError:
        raise
    except BaseException as error:
        if isinstance(error, errors) or type(error).__name__ == "PanicException":  # a class in each library
            raise HomeworthError(code, file=file) from error
        raise
