"""`homeworth evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_result, showing_progress
from homeworth.cli.ratios import By
from homeworth.files import check_page, joined_files


def evaluate(
    model: opt.ModelFile,
    table: Annotated[Path | None, Argument(metavar="TABLE", help="Rows with known prices.")] = None,
    price: opt.Price = None,
    photos: opt.Photos = None,
    level: opt.Level = 0.8,
    by: By = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the full report as one page.")] = None,
    market: opt.MarketName = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    as_json: opt.Json = False,
) -> None:
    """Score a model on known prices. Without a table, show the fit's held-out figures."""
    if html:
        check_page(html, [model, table, *joined_files(join)])
    import homeworth

    choices: dict[str, Any] = dict(  # noqa: C408
        level=level, by=by, photos=photos, market=market, price=price, sheet=sheet, encoding=encoding,
        join=join, dayfirst=dayfirst,
    )  # fmt: skip
    with showing_progress():
        loaded = homeworth.load(model)
        if html:
            page = loaded.report(table, **choices)
            page.save(html)
        found = page.result if html else loaded.evaluate(table, **choices)
    say_result(found, as_json)
    if html:
        notice(f"Wrote {html}.")
