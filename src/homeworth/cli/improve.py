"""`homeworth improve`."""

from collections import Counter
from typing import Annotated, Any

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import say, say_json, say_table, showing_progress
from homeworth.cli.explain import Find, Row, Set, Subject, say_estimate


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
    if as_json:
        say_json(found)
    else:
        _say_changes(found)


def _say_changes(found: dict[str, Any]) -> None:
    from homeworth.report.valuation_words import about

    say_estimate(found)
    say()
    if found["changes"]:
        rows = [
            (
                each["name"],
                about(each["amount"], found, signed=True),
                " to ".join(about(each[end], found, signed=True) for end in ("low", "high")),
                f"{each['rows']:,}",
            )
            for each in found["changes"]
        ]
        shown_by = "Sales with it" if found["price_kind"] == "sale" else "Listings with it"
        say_table(["Change", "Likely worth", f"{100 * found['level']:g}% interval", shown_by], rows, " rrr")
        say(f"\n{found['caveat']}")
    else:
        say("No change that this home could make goes clearly with a higher price.")
    for why, count in Counter(each["why"] for each in found["left_out"]).items():
        names = [each["name"] for each in found["left_out"] if each["why"] == why][:4]
        say(f"Left out, as it {why}: {'; '.join(names)}" + f"; and {count - 4} more" * (count > 4) + ".")
    if found["not_given"]:
        say(f"To have more ranked, give: {', '.join(each['fact'] for each in found['not_given'][:8])}.")
    for note in found["notes"]:
        say(note)
