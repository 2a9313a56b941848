"""`homeworth demo`."""

import logging
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import say, say_json, say_view, showing_progress


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")] = Path(
        "homeworth-demo"
    ),
    photos: Annotated[bool, Option("--photos", help="Show photos at work, on a simulated town.")] = False,
    fast: opt.Fast = False,
    as_json: opt.Json = False,
) -> None:
    """Try it on real Ames sales: fit, score later sales, and show one statement."""
    from homeworth.api.demo import FILES, run_demo

    dating = logging.getLogger("homeworth.model.pricing.query")  # each step would say again which date it prices for
    dating.setLevel(logging.WARNING)
    try:
        with showing_progress():
            found = run_demo(output, photos=photos, fast=fast)
    finally:
        dating.setLevel(logging.NOTSET)
    if as_json:
        files = [str(output / name) for name in FILES]
        say_json(found | {"simulated": photos, "files": files})
        return
    say_view(found.view())
    say(f"\nWrote into {output}:")
    for name, what in FILES.items():
        say(f"  {name:<18} {what}")
    model, table, pictures = (str(output / name) for name in ("model.homeworth", "later-sales.csv", "photos"))
    command = ["homeworth", "explain", model, table, "--row", "1", *["--photos", pictures] * photos]
    say(f"\nOpen {output / 'report.html'} in a browser, or try:\n  {shlex.join(command)}")
