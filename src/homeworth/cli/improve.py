"""`homeworth improve`."""

from typing import Annotated

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import say_result, showing_progress
from homeworth.cli.explain import Find, Row, Set, Subject


def improve(
    model: opt.ModelFile,
    table: Subject = None,
    row: Row = None,
    find: Find = None,
    changes: Set = None,
    also: Annotated[
        list[str] | None,
        Option("--change", metavar="COL", help="A further fact that you could change. May be repeated."),
    ] = None,
    photos: opt.Photos = None,
    level: opt.Level = 0.9,
    as_of: opt.AsOf = None,
    market: opt.MarketName = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    as_json: opt.Json = False,
) -> None:
    """Rank what an owner or a host could change by its likely worth."""
    import homeworth

    with showing_progress():
        found = homeworth.load(model).improve(
            table, row, find=find, set=changes, change=also or (), level=level, photos=photos, as_of=as_of,
            market=market, sheet=sheet, encoding=encoding, join=join, dayfirst=dayfirst,
        )  # fmt: skip
    say_result(found, as_json)
