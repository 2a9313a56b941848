"""The error that a user can mend."""

from typing import Any

from homeworth.notices import Notice


class HomeworthError(ValueError):
    """A mistake in the input. Its text names the cause and the next step.

    Attributes
    ----------
    notice : Notice
        The same as data: a `code`, such as `"tables.no_sheet"`, and its `fields`.
    """

    def __init__(self, code: str | Notice, /, **fields: Any) -> None:
        self.notice = code if isinstance(code, Notice) else Notice(code, **fields)
        super().__init__(self.notice)
