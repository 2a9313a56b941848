"""`homeworth serve`."""

import logging
import sys

from homeworth.cli.commands import Given, command
from homeworth.cli.console import end_progress, notice, say
from homeworth.notices import log
from homeworth.options import calls


@command(calls.Serve, without=["as_json"])
def serve(given: Given) -> None:
    """Start the web app and its API.

    Models are kept in HOMEWORTH_HOME, or else in your data folder.

    The token is a new one at each start, unless HOMEWORTH_TOKEN gives it.
    """
    from homeworth.web.memory import share_heaps

    share_heaps()
    import homeworth

    homeworth.serve(**given, ready=_ready)


def _ready(link: str) -> None:
    end_progress()
    log.handlers = [logging.NullHandler()]  # from now on, notices go to whoever asked
    say(f"homeworth is at {link}")
    sys.stdout.flush()
    notice("Press Ctrl-C to stop.")
