"""The error that a user can mend."""


class HomeworthError(ValueError):
    """A mistake in the input. The message names the cause and the next step."""
