"""`homeworth photos fetch`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth.cli import options
from homeworth.cli.console import say, say_json, showing_progress
from homeworth.errors import HomeworthError

_REASONS_SHOWN = 10


def fetch(
    table: options.TableFile,
    column: Annotated[str, Option(metavar="COL", help="The column of links, such as picture_url.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the photos.")],
    id: options.Id = None,
    where: options.Where = None,
    sheet: options.Sheet = None,
    encoding: options.TextEncoding = None,
    join: options.Join = None,
    rate: Annotated[float, Option(metavar="N", help="The most requests a second to one host.")] = 5.0,
    max_size: Annotated[float, Option(metavar="MB", help="The largest photo to take.")] = 25.0,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The longest that a request may take.")] = 30.0,
    allow_private: Annotated[
        bool, Option("--allow-private", help="Also follow links to this machine and to its own network.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Download the photos that a table links to. Run it again to fetch what is still missing."""
    from homeworth.api.photo_fetching import fetch_photos
    from homeworth.photos.fetch_client import FetchLimits

    limits = FetchLimits(max_size, timeout, rate, allow_private)
    with showing_progress():
        result = fetch_photos(
            table,
            column,
            output,
            id=id,
            where=where or (),
            sheet=sheet,
            encoding=encoding,
            join=join,
            limits=limits,
        )
    reasons = result.reasons()
    if json:
        say_json(result.to_json())
    else:
        say(
            f"Photos in {output}: {result.fetched:,} fetched, {result.already_there:,} already there, "
            f"{len(result.failed):,} failed, {len(result.postponed):,} left for later"
        )
        for reason, count, row in reasons[:_REASONS_SHOWN]:
            say(f"  {count:>7,}  {reason} ({'first in ' * (count > 1)}row {row})")
        if reasons:
            say("The same command tries these again. With --json it lists every one.")
    if not result.fetched and not result.already_there:
        raise HomeworthError(f"No photo was fetched. For the link in row {reasons[0][2]}, {reasons[0][0]}.")
