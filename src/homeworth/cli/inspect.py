"""`homeworth inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth.cli import options
from homeworth.cli.console import notice, say_result, showing_progress


def inspect(
    tables: options.TableFiles,
    price: options.Price = None,
    date: options.Date = None,
    id: options.Id = None,
    label: options.Label = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    keep: options.Keep = None,
    where: options.Where = None,
    market: options.Market = None,
    sheet: options.Sheet = None,
    encoding: options.TextEncoding = None,
    join: options.Join = None,
    columns: options.Columns = None,
    save_columns: Annotated[
        Path | None, Option(metavar="FILE", help="Write each column's role, name and unit to a file to edit.")
    ] = None,
    force: options.Force = False,
    dayfirst: options.DayFirst = None,
    json: options.Json = False,
) -> None:
    """Show how a table is read, before any fit."""
    import homeworth

    with showing_progress():
        summary = homeworth.inspect(
            tables, price=price, date=date, id=id, label=label, ignore=ignore, use=use, keep=keep,
            where=where, market=market, sheet=sheet, encoding=encoding, join=join, columns=columns,
            dayfirst=dayfirst, save_columns=save_columns, force=force,
        )  # fmt: skip
    say_result(summary, json)
    if save_columns:
        notice(f"Wrote {save_columns}. Edit it, and give it to `fit --columns`.")
