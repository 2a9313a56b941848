"""A user's mistake, with the field that it belongs beside."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from homeworth.errors import HomeworthError


class Refusal(HomeworthError):
    """`status` is 413 for what is too large, 409 for what the server is not ready for, and else 422."""

    def __init__(self, message: str, field: str = "", status: int = 422) -> None:
        super().__init__(message)
        self.field, self.status = field, status


def refusal_of(error: HomeworthError) -> Refusal:
    """Any of the library's errors as a refusal."""
    return error if isinstance(error, Refusal) else Refusal(str(error))


@contextmanager
def blaming(field: str, names: Mapping[str, str] | None = None) -> Iterator[None]:
    """Put the block's errors beside `field`, with the user's own `names` in place of our temporary ones."""
    try:
        yield
    except HomeworthError as error:
        known = refusal_of(error)
        raise Refusal(renamed(str(error), names or {}), known.field or field, known.status) from error


def renamed(message: str, names: Mapping[str, str]) -> str:
    """The message with each of the names' keys replaced by its value."""
    for ours, theirs in names.items():
        message = message.replace(ours, theirs)
    return message
