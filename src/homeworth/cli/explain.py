"""`homeworth explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress
from homeworth.files import check_page, joined_files, write_page


def explain(
    model: opt.ModelFile,
    table: Annotated[Path, Argument(metavar="TABLE|PHOTO", help="A table, or one photo.")],
    row: Annotated[int, Option(metavar="N", help="The data row, counted from 1.")] = 1,
    photos: opt.Photos = None,
    level: opt.Level = 0.8,
    as_of: opt.AsOf = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a one-page valuation.")] = None,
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
    as_json: opt.Json = False,
) -> None:
    """Show why one row has its estimate: a statement that adds up, and comparables."""
    if html:
        check_page(html, [model, table, *joined_files(join)])
    import homeworth

    options: dict[str, Any] = {
        "photos": photos,
        "as_of": as_of,
        "market": market,
        "sheet": sheet,
        "encoding": encoding,
        "join": join,
        "dayfirst": dayfirst,
        "price": price,
    }
    with showing_progress():
        fitted = homeworth.load(model)
        if html:
            from homeworth.api.asking import PredictOptions
            from homeworth.api.valuing import valuation, valuation_data

            page = valuation_data(fitted.state, table, PredictOptions(**options), row, level, known_photos)
            write_page(valuation(page), html)
            statement = page["statement"]
        else:
            statement = fitted.explain(table, row, level=level, **options)
    if html:
        notice(f"Wrote {html}.")
    if as_json:
        say_json(statement)
    else:
        say_statement(statement)


def say_statement(statement: dict[str, Any]) -> None:
    """Print a statement for a person."""
    from homeworth.money import money
    from homeworth.report.condensing import condensed

    short = condensed(statement)

    def cash(amount: float, signed: bool = False) -> str:
        return money(amount, short["currency"], short["estimate"], signed=signed)

    name = short["label"] or (f"id {short['id']}" if short["id"] else "")
    say(
        f"Row {short['row']} of {short['file']}"
        + f" ({name})" * bool(name)
        + f", as of {short['as_of']}" * bool(short["as_of"])
    )
    what = "Estimated asking price" if short["price_kind"] == "asking" else "Estimate"
    say(
        f"{what} {cash(short['estimate'])}; "
        f"{100 * short['level']:g}% range {cash(short['low'])} to {cash(short['high'])}."
    )
    if short["note"]:
        say(short["note"])
    say()
    lines = [(line["label"], cash(line["amount"], True)) for line in short["lines"]]
    say_table(
        ["Statement", "Amount"],
        [(short["base_label"], cash(short["base"])), *lines, ("Estimate", cash(short["estimate"]))],
        " r",
    )
    if comparables := short["comparables"]:
        say()
        columns = {
            "Comparable": [each["label"] or each["id"] for each in comparables],
            "Price": [cash(each["price"]) for each in comparables],
            "Date": [each["date"] or "" for each in comparables],
            "km": ["" if each["km"] is None else f"{each['km']:.1f}" for each in comparables],
            "Differences": ["; ".join(each["differences"][:3]) for each in comparables],
            "From": [f"{each['file']} row {each['row']}" for each in comparables],
        }
        filled = {header: cells for header, cells in columns.items() if any(cells)}
        say_table(list(filled), zip(*filled.values(), strict=True), " r")
