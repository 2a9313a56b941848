"""`serve`: the web app as one call."""

import asyncio
import logging
import os
import re
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from homeworth.api.calls import public
from homeworth.api.model import Model
from homeworth.errors import HomeworthError
from homeworth.files import PathLike
from homeworth.photos import PhotoSettings
from homeworth.web import server
from homeworth.web.app import create_app
from homeworth.web.intake.guard import Access

log = logging.getLogger(__name__)


@public
def serve(
    model: Model | PathLike | None = None,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    photos: PathLike | None = None,
    encoder: str | None = None,
    open: bool = False,
    ready: Callable[[str], object] = print,
) -> None:
    """Run the web app and its API until interrupted. Call it from a script, not from a notebook.

    Parameters
    ----------
    model : Model or path
        The model to price with. Without one, it is the model last in use.
    port
        The port. 0 takes any that is free.
    host
        The address to listen on. Beyond this computer, visitors need a token: a new one at each start,
        unless HOMEWORTH_TOKEN gives it.
    photos : path
        The folder of photos: for look-alikes, and for rows by their id.
    encoder : str
        The photo encoder of fits that are started in the browser.
    open
        Open the app in the browser.
    ready : function
        Called with the link to the app, when it is about to answer.
    """
    token, folder = os.environ.get("HOMEWORTH_TOKEN") or None, Path(photos).resolve() if photos else None
    if token and not re.fullmatch(r"[A-Za-z0-9_-]{16,200}", token):
        raise HomeworthError("HOMEWORTH_TOKEN must be 16 to 200 letters, digits, dashes or underscores.")
    if folder and not folder.is_dir():
        raise HomeworthError(f"There is no folder of photos at {photos}.")
    with suppress(RuntimeError):  # which says that no loop is running
        asyncio.get_running_loop()
        raise HomeworthError(
            "serve cannot run in a notebook. Save the model, and run `homeworth serve MODEL`."
        )
    if encoder:
        PhotoSettings.choose(encoder)
    access, given = Access(host, token), model if model is None or isinstance(model, Model) else Path(model)
    with server.listen(host, port) as listener:
        app = create_app(given, photos=folder, encoder=encoder, access=access)
        if served := app.state.site.models.current:
            if model is None:
                log.info("Pricing with %s, as last time.", served.name)
            if served.record.unkept:
                log.warning("The model is not kept for the next start. %s", served.record.unkept)
            if folder and not served.sees_photos:
                log.warning("The model did not learn from photos, so it does not use them.")
            pricing = logging.getLogger("homeworth.api")
            level = pricing.level
            pricing.setLevel(logging.WARNING)
            server.warm_up(served)
            pricing.setLevel(level)
        if access.public:
            log.warning(
                "Anyone with the link can use and download the model. The connection is not encrypted."
            )
        ready(link := server.address(listener, access))
        if open:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.run(app, listener)
