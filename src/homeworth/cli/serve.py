"""`homeworth serve`."""

import logging
import os
import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from homeworth.cli.console import notice, say, showing_progress
from homeworth.errors import HomeworthError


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
    token = os.environ.get("HOMEWORTH_TOKEN") or None
    if token and not re.fullmatch(r"[A-Za-z0-9_-]{16,200}", token):
        raise HomeworthError("HOMEWORTH_TOKEN must be 16 to 200 letters, digits, dashes or underscores.")
    if photos and not photos.is_dir():
        raise HomeworthError(f"There is no folder of photos at {photos}.")
    from homeworth.web.memory import share_heaps

    share_heaps()
    from homeworth.photos import PhotoSettings
    from homeworth.web import server
    from homeworth.web.app import create_app
    from homeworth.web.intake.guard import Access

    if encoder:
        PhotoSettings.choose(encoder)
    access = Access(host, token)
    with server.listen(host, port) as listener:
        app = create_app(model, photos=photos.resolve() if photos else None, encoder=encoder, access=access)
        if served := app.state.site.models.current:
            if model is None:
                notice(f"Pricing with {served.name}, as last time.")
            if served.record.unkept:
                notice(f"The model is not kept for the next start. {served.record.unkept}")
            if photos and not served.sees_photos:
                notice("The model did not learn from photos, so it does not use them.")
            logging.getLogger("homeworth.api").setLevel(logging.WARNING)
            with showing_progress():
                server.warm_up(served)
            logging.getLogger("homeworth.api").setLevel(logging.NOTSET)
        logging.getLogger("homeworth").handlers = [logging.NullHandler()]  # notices now go to whoever asked
        link = server.address(listener, access)
        say(f"homeworth is at {link}")
        sys.stdout.flush()
        if access.public:
            notice("Anyone with this link can use and download the model. The connection is not encrypted.")
        notice("Press Ctrl-C to stop.")
        if show:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.run(app, listener)
