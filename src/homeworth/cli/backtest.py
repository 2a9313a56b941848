"""`homeworth backtest`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth import workers
from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_json, say_view, showing_progress
from homeworth.files import check_page, joined_files, write_page


def backtest(
    tables: opt.TableFiles,
    periods: Annotated[int, Option(metavar="N", help="How many cut-offs. Each costs one fit.")] = 4,
    months: Annotated[
        int | None, Option(metavar="M", help="The months priced after each: 6, or fewer in a short history.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the result as one page.")] = None,
    level: opt.Level = 0.8,
    price: opt.Price = None,
    photos: Annotated[
        list[Path] | None, Option(metavar="DIR", help="The folder of photos; one for each table.")
    ] = None,
    date: opt.Date = None,
    id: opt.Id = None,
    ignore: opt.Ignore = None,
    use: opt.Use = None,
    keep: opt.Keep = None,
    where: opt.Where = None,
    market: opt.Market = None,
    formula: Annotated[
        str | None, Option(metavar="EXPR", help="Test this formula instead of the automatic model.")
    ] = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    columns: opt.Columns = None,
    dayfirst: opt.DayFirst = None,
    fast: opt.Fast = False,
    seed: opt.Seed = 0,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """How would it have done? Refit at earlier dates, and price the months after each."""
    if html:
        check_page(html, [*tables, columns, *joined_files(join)])
    import homeworth

    with showing_progress(), workers.scheduler(scheduler):
        result = homeworth.backtest(
            tables, periods=periods, months=months, level=level, price=price, photos=photos or None,
            date=date, id=id, ignore=ignore, use=use, keep=keep, where=where, market=market,
            formula=formula, sheet=sheet, encoding=encoding, join=join, columns=columns,
            dayfirst=dayfirst, fast=fast, seed=seed,
        )  # fmt: skip
    if as_json:
        say_json(result)
    else:
        say_view(result.view())
    if html:
        write_page(result.report(), html)
        notice(f"Wrote {html}.")
