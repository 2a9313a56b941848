"""`homeworth ratios`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_result

By = Annotated[str | None, Option(metavar="COL", help="Give the figures for each value of this column too.")]
Previous = Annotated[str | None, Option(metavar="COL", help="The column of the previous roll's values.")]
_CLASS = (
    "Whose ranges apply: residential, newer, rural, income, income-urban, vacant or vacant-urban. "
    "GROUP=CLASS gives one group of --by its own. May be repeated."
)


def ratios(
    table: opt.TableFile,
    estimate: Annotated[
        str, Option(metavar="COL", help="The column of estimates or assessed values.")
    ] = "estimate",
    price: Annotated[str, Option(metavar="COL", help="The column of sale prices.")] = "price",
    by: By = None,
    where: opt.Where = None,
    as_of: Annotated[
        str | None, Option(metavar="DATE", help="Adjust the prices to this valuation date.")
    ] = None,
    date: opt.Date = None,
    trend: Annotated[
        float | None,
        Option(
            metavar="RATE", parser=opt.share, help="The market's yearly rate, such as 6%, if you know it."
        ),
    ] = None,
    screen: Annotated[
        bool, Option("--screen", help="Set aside the rows that `fit` would not take for market sales.")
    ] = False,
    trim: Annotated[
        float | None, Option(metavar="TIMES", help="Trim as the IAAO does: 1.5 for outliers, 3 for extremes.")
    ] = None,
    classes: Annotated[list[str] | None, Option("--class", metavar="CLASS", help=_CLASS)] = None,
    band: Annotated[
        list[float] | None, Option(metavar="AMOUNT", help="Begin a band of value here. May be repeated.")
    ] = None,
    previous: Previous = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the study as one page.")] = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    as_json: opt.Json = False,
) -> None:
    """Run the assessors' ratio study on anyone's values: level, uniformity, equity and sales chasing."""
    import homeworth

    study = homeworth.ratios(
        table, estimate=estimate, price=price, by=by, where=where, as_of=as_of, date=date, trend=trend,
        screen=screen, trim=trim, property_class=classes or (), bands=band or (), previous=previous,
        html=html, sheet=sheet, encoding=encoding, join=join, dayfirst=dayfirst,
    )  # fmt: skip
    say_result(study, as_json)
    if html:
        notice(f"Wrote {html}.")
