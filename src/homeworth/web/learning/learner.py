"""The process in which a fit runs, so that the server stays responsive and can end it at any moment.

It reads a job as one line of JSON, and writes lines of JSON: progress, then the notices or an error.
It ends when its input is closed, so it never outlives the server.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from homeworth import progress
from homeworth.errors import HomeworthError


def main() -> None:
    """Run the job."""
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what a library prints must not get among the messages
    job = json.loads(sys.stdin.readline())
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)

    def tell(**message: Any) -> None:
        channel.write(json.dumps(message) + "\n")

    try:
        with progress.listening(lambda stage, done, total: tell(stage=stage, done=done, total=total)):
            tell(notices=_fit(job))
    except HomeworthError as error:
        tell(error=str(error))


def _fit(job: dict[str, Any]) -> list[str]:
    import homeworth
    from homeworth.web.intake.notices import gathering
    from homeworth.web.intake.uploads import SavedTable

    table = SavedTable(Path(job["table"]), job["name"]).read(job["options"].get("sheet"))
    with gathering() as notices:
        model = homeworth.fit(table, **job["options"])
    progress.report("Writing the model")
    model.save(job["model"])
    return notices


if __name__ == "__main__":
    main()
