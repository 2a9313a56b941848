"""`homeworth ratios`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, say_table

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
    if as_json:
        say_json(study)
    else:
        say_study(study)
    if html:
        notice(f"Wrote {html}.")


def say_study(study: dict[str, Any]) -> None:
    """Print an office's full study."""
    from homeworth.report import assessment_words as assessment
    from homeworth.report import words

    if study["median_ratio"] is None:
        say(f"No ratio study of {study['rows']}: there are {study['note']}.")
        for sentence in assessment.method(study)[:1] if study["left_out"] else ():
            say(sentence)
        return
    say(assessment.headline(study))
    for test in study["sales_chasing"]["tests"]:
        if test["found"]:
            say(f"- {test['sentence']}")
    say()
    _say_figures(study, assessment.figure_rows(study))
    if study["sales_chasing"]["tests"] and not study["sales_chasing"]["suspected"]:
        say("The tests for chased sales found no sign.")
    for sentence in assessment.method(study):
        say(sentence)
    if len(study["bands"]) > 1:
        _say_parts("Band of value", assessment.band_names(study), study["bands"])
        say(assessment.BANDS_OF_VALUE)
    if any(each["median_ratio"] for each in study["deciles"]):
        _say_parts("Price decile", assessment.band_names(study, "deciles"), study["deciles"])
        say(words.DECILE_CAUTION)
    else:
        say("There are too few sales for figures by price decile.")
    groups = [
        each | {"note": "; ".join(filter(None, [assessment.breaches(each), each["note"]]))}
        for each in study["groups"]
    ]
    _say_parts(study["by"], [each["group"] for each in groups], groups)


def say_ratios(study: dict[str, Any]) -> None:
    """Print the short study of a model's own estimates."""
    from homeworth.report import words

    if study["median_ratio"] is None:
        say(f"No ratio study of {study['rows']}: there are {study['note']}.")
        return
    _say_figures(study, words.ratio_rows(study))
    for sentence in (*words.ratio_cautions(study), words.NO_CLAIM):
        say(sentence)
    _say_parts(study["by"], [each["group"] for each in study["groups"]], study["groups"])


def _say_figures(study: dict[str, Any], rows: list[dict[str, str]]) -> None:
    say(f"Ratio study of {study['rows']:,} prices:")
    say_table(
        ["", "Value", f"{study['confidence']:.0%} interval", "Standard", "Lies"],
        [[row[key] for key in ("name", "value", "interval", "standard", "standing")] for row in rows],
        " rrr",
    )


def _say_parts(header: str, names: list[str], parts: list[dict[str, Any]]) -> None:
    from homeworth.report.words import RATIO_NAMES, ratio_figure, ratio_interval

    def cell(name: str, part: dict[str, Any]) -> str:
        interval = ratio_interval(name, part)
        return ratio_figure(name, part[name]) + f" ({interval})" * bool(interval)

    rows = [
        [title, f"{part['rows']:,}", *(cell(name, part) for name in RATIO_NAMES), part["note"]]
        for title, part in zip(names, parts, strict=True)
    ]
    if rows:
        say()
        say_table([header, "Sales", *RATIO_NAMES.values(), ""], rows, " rrrrr")
