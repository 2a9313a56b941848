"""`serve`: the web app as one call."""

import asyncio
import logging
import os
import re
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from homeworth.api.calls import takes
from homeworth.api.model import Model
from homeworth.errors import HomeworthError
from homeworth.notices import only_warnings
from homeworth.options import calls
from homeworth.photos import PhotoSettings
from homeworth.web import server
from homeworth.web.app import create_app
from homeworth.web.intake.guard import Access

log = logging.getLogger(__name__)


@takes(calls.Serve)
def serve(call: calls.Serve) -> None:
    """Run the web app and its API until interrupted. Call it from a script, not from a notebook.

    The token that visitors need is a new one at each start, unless HOMEWORTH_TOKEN gives it.
    """
    model, host, photos, encoder = call.model, call.host, call.photos, call.encoder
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
    with server.listen(host, call.port) as listener:
        app = create_app(given, photos=folder, encoder=encoder, access=access)
        if served := app.state.site.models.current:
            if model is None:
                log.info("Pricing with %s, as last time.", served.name)
            if served.record.unkept:
                log.warning("The model is not kept for the next start. %s", served.record.unkept)
            if folder and not served.sees_photos:
                log.warning("The model did not learn from photos, so it does not use them.")
            with only_warnings():
                server.warm_up(served)
        if access.public:
            log.warning(
                "Anyone with the link can use and download the model. The connection is not encrypted."
            )
        call.ready(link := server.address(listener, access))
        if call.open:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.run(app, listener)
