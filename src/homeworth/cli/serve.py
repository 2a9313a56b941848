"""`homeworth serve`."""

import logging
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from homeworth.cli.console import notice, say, showing_progress


def serve(
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="A model file. Without one, the model last in use.")
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen on another address. Visitors then need a token.")
    ] = "127.0.0.1",
    photos: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder of photos: for look-alikes, and for rows by their id."),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The photo encoder of fits that are started in the browser.")
    ] = None,
    show: Annotated[bool, Option("--open", help="Open the app in the browser.")] = False,
) -> None:
    """Start the web app and its API.

    Models are kept in HOMEWORTH_HOME, or else in your data folder.

    The token is a new one at each start, unless HOMEWORTH_TOKEN gives it.
    """
    from homeworth.web.memory import share_heaps

    share_heaps()
    import homeworth

    with ExitStack() as starting:
        starting.enter_context(showing_progress())

        def ready(link: str) -> None:
            starting.close()
            logging.getLogger("homeworth").handlers = [logging.NullHandler()]  # notices go to whoever asked
            say(f"homeworth is at {link}")
            sys.stdout.flush()
            notice("Press Ctrl-C to stop.")

        homeworth.serve(model, port=port, host=host, photos=photos, encoder=encoder, open=show, ready=ready)
