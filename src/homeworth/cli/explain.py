"""`homeworth explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress
from homeworth.errors import HomeworthError
from homeworth.files import check_page, joined_files, write_page

Subject = Annotated[
    Path | None,
    Argument(metavar="[TABLE|PHOTO]", help="A table, or one photo. Without one, give --set or --find."),
]
Row = Annotated[int | None, Option(metavar="N", help="The data row, counted from 1. The first, by default.")]
Find = Annotated[str | None, Option(metavar="ID", help="Pick the home by its id or its address.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="COL=VALUE", help="Change a fact, or give one. May be repeated."),
]
BESIDE = 3  # comparables side by side on a terminal


def explain(
    model: opt.ModelFile,
    table: Subject = None,
    row: Row = None,
    find: Find = None,
    changes: Set = None,
    comparables: Annotated[int, Option(metavar="N", help="How many comparables to give.")] = 5,
    include: Annotated[
        list[str] | None, Option(metavar="ID", help="Take this sale as a comparable. May be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="ID", help="Do not take this one. May be repeated.")
    ] = None,
    within: Annotated[float | None, Option(metavar="KM", help="Only comparables this near.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only comparables from this date on.")] = None,
    same: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Only comparables that share this fact. May be repeated."),
    ] = None,
    photos: opt.Photos = None,
    level: opt.Level = 0.8,
    as_of: opt.AsOf = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="GRID.xlsx", help="Write the grid, with formulas.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the client's page.")] = None,
    title: Annotated[str, Option(metavar="TEXT", help="The page's title, in place of the address.")] = "",
    preparer: Annotated[str, Option(metavar="NAME", help="Who prepared the page.")] = "",
    logo: Annotated[Path | None, Option(metavar="FILE", help="A picture for the head of the page.")] = None,
    remarks: Annotated[str, Option(metavar="TEXT", help="The preparer's remarks on the page.")] = "",
    known_photos: Annotated[
        Path | None,
        Option(metavar="DIR", help="The photos that the model learned from, to show on the page."),
    ] = None,
    price: opt.Price = None,
    market: opt.MarketName = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Value one home and show why: a statement that adds up, and a grid of adjusted comparables."""
    inputs = [model, table, logo, *joined_files(join)]
    if html:
        check_page(html, inputs)
    elif title or preparer or logo or remarks:
        raise HomeworthError("--title, --preparer, --logo and --remarks are for the page. Add --html FILE.")
    if output:
        from homeworth.api.grid_workbook import check_grid_output

        check_grid_output(output, inputs, force)
    from homeworth.api.asking import PredictOptions
    from homeworth.api.explaining import choices_of, statement
    from homeworth.api.subjects import ask_subject
    from homeworth.model.storage.archive import read_state

    asking = PredictOptions(
        photos=photos, as_of=as_of, market=market, price=price, sheet=sheet, encoding=encoding, join=join,
        dayfirst=dayfirst,
    )  # fmt: skip
    choices = choices_of(include or (), exclude or (), within, since, same or (), dayfirst)
    with showing_progress():
        state = read_state(model)
        asked = ask_subject(state, table, asking, row, find, changes)
        found = statement(state, asked, level, comparables, choices)
        if html:
            from homeworth.api.valuing import Letterhead, page_data, valuation

            head = Letterhead(preparer, logo, remarks, title)
            write_page(valuation(page_data(state, found, asked.photos, known_photos or photos, head)), html)
        if output:
            from homeworth.api.grid_workbook import write_grid

            write_grid(found, output, force=force)
    for written in filter(None, (html, output)):
        notice(f"Wrote {written}.")
    if as_json:
        say_json(found)
    else:
        say_statement(found)


def say_estimate(found: dict[str, Any]) -> None:
    """Print which home it is, its estimate and range, and what its changes made."""
    from homeworth.report import valuation_words as words
    from homeworth.report.words import estimate_name

    if found["caution"]:
        say(found["caution"])
    name, source = words.title(found), words.source(found)
    say(
        name
        + f" ({source})" * (source not in name)
        + f", as of {words.day(found['as_of'])}" * bool(found["as_of"])
    )
    worth, low, high = (words.about(found[key], found) for key in ("estimate", "low", "high"))
    say(f"{estimate_name(found['price_kind'])}: {worth}; {100 * found['level']:g}% range {low} to {high}.")
    for line in (
        found["what_if"] and words.what_if(found),
        found["note"].removeprefix(found["caution"]).strip(),
    ):
        if line:
            say(line)


def say_statement(statement: dict[str, Any]) -> None:
    """Print a statement for a person."""
    from homeworth.money import money
    from homeworth.report import valuation_words as words
    from homeworth.report.condensing import condensed

    short = condensed(statement)

    def cash(amount: float, signed: bool = False) -> str:
        return money(amount, short["currency"], short["estimate"], signed=signed)

    say_estimate(statement)
    if statement["verdict"]:
        say(words.verdict(statement))
    say()
    lines = [(line["name"], cash(line["amount"], True)) for line in short["lines"]]
    say_table(
        ["Statement", "Amount"],
        [(short["base_label"], cash(short["base"])), *lines, ("Estimate", cash(short["estimate"]))],
        " r",
    )
    for first in range(0, len(statement["comparables"]), BESIDE):
        say()
        _say_grid(statement, slice(first, first + BESIDE))
    say()
    if statement["indicated"] is not None:
        say(f"Indicated by the comparables: {words.about(statement['indicated'], statement)}.")
        say(statement["reconciliation"])
    for note in words.grid_notes(statement):
        say(note)


def _say_grid(statement: dict[str, Any], part: slice) -> None:
    from homeworth.report import valuation_words as words

    sales = statement["comparables"][part]

    def line(name: str, own: str, cells: list[str], figures: list[str]) -> list[str]:
        return [name, own, *(text for pair in zip(cells, figures, strict=True) for text in pair)]

    blank = [""] * len(sales)
    rows = [
        line(
            words.price_name(statement), "", blank, [words.exact(each["price"], statement) for each in sales]
        )
    ]
    for row in statement["grid"]:
        amounts = [words.exact(each, statement, signed=True) if each else "" for each in row["amounts"][part]]
        rows.append(line(row["name"], row["subject"], row["cells"][part], amounts))
    rows += [
        line("Adjusted price", "", blank, [words.exact(each["adjusted_price"], statement) for each in sales]),
        line("Net, gross", "", blank, [f"{each['net']:+.0%}, {each['gross']:.0%}" for each in sales]),
        line("Weight", "", blank, [f"{100 * each['weight']:g}%" for each in sales]),
    ]
    names = [each["label"] or each["id"] for each in sales]
    say_table(line("Comparable", "This home", names, blank), rows, "  " + " r" * len(sales))
