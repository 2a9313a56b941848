"""`homeworth explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_result, showing_progress
from homeworth.errors import HomeworthError
from homeworth.files import check_page, joined_files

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
        from homeworth.report.grid_workbook import check_grid_output

        check_grid_output(output, inputs, force)
    import homeworth

    choices: dict[str, Any] = dict(  # noqa: C408
        find=find, set=changes, level=level, comparables=comparables, include=include or (),
        exclude=exclude or (), within=within, since=since, same=same or (), photos=photos, as_of=as_of,
        market=market, price=price, sheet=sheet, encoding=encoding, join=join, dayfirst=dayfirst,
    )  # fmt: skip
    with showing_progress():
        loaded = homeworth.load(model)
        if html:
            page = loaded.valuation(
                table, row, title=title, preparer=preparer, logo=logo, remarks=remarks,
                known_photos=known_photos, **choices,
            )  # fmt: skip
            page.save(html)
        found = page.result if html else loaded.explain(table, row, **choices)
        if output:
            homeworth.write_grid(found, output, force=force)
    for written in filter(None, (html, output)):
        notice(f"Wrote {written}.")
    say_result(found, as_json)
