"""`homeworth ratios`."""

from typing import Annotated, Any

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import say, say_json, say_table

By = Annotated[str | None, Option(metavar="COL", help="Give the figures for each value of this column too.")]


def ratios(
    table: opt.TableFile,
    estimate: Annotated[
        str, Option(metavar="COL", help="The column of estimates or assessed values.")
    ] = "estimate",
    price: Annotated[str, Option(metavar="COL", help="The column of sale prices.")] = "price",
    by: By = None,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    as_json: opt.Json = False,
) -> None:
    """Run the assessors' ratio study on anyone's estimates: median ratio, COD, PRD and PRB."""
    import homeworth

    study = homeworth.ratios(
        table, estimate=estimate, price=price, by=by, sheet=sheet, encoding=encoding, join=join
    )
    if as_json:
        say_json(study)
        return
    say_ratios(study)
    for reason, count in study["left_out"].items():
        say(f"Left out: {count:,} with {reason}.")


def say_ratios(study: dict[str, Any], *, deciles: bool = True) -> None:
    """Print the study beside the standard's ranges."""
    from homeworth.report import words

    if study["median_ratio"] is None:
        say(f"No ratio study of {study['rows']}: there are {study['note']}.")
        return
    say(f"Ratio study of {study['rows']:,} prices:")
    say_table(
        ["", "Value", f"{study['confidence']:.0%} interval", "Standard", "Lies"],
        [
            [row[key] for key in ("name", "value", "interval", "standard", "standing")]
            for row in words.ratio_rows(study)
        ],
        " rrr",
    )
    for sentence in (*words.ratio_cautions(study), words.NO_CLAIM):
        say(sentence)
    if deciles and any(each["median_ratio"] for each in study["deciles"]):
        names = [f"{words.compact(each['from'])} to {words.compact(each['to'])}" for each in study["deciles"]]
        _say_parts("Price decile", names, study["deciles"])
        say(words.DECILE_CAUTION)
    elif deciles:
        say("There are too few sales for figures by price decile.")
    if study["groups"]:
        _say_parts(study["by"], [each["group"] for each in study["groups"]], study["groups"])


def _say_parts(header: str, names: list[str], parts: list[dict[str, Any]]) -> None:
    from homeworth.report.words import RATIO_NAMES, ratio_figure, ratio_interval

    def cell(name: str, part: dict[str, Any]) -> str:
        interval = ratio_interval(name, part)
        return ratio_figure(name, part[name]) + f" ({interval})" * bool(interval)

    rows = [
        [title, f"{part['rows']:,}", *(cell(name, part) for name in RATIO_NAMES), part["note"]]
        for title, part in zip(names, parts, strict=True)
    ]
    say()
    say_table([header, "Sales", *RATIO_NAMES.values(), ""], rows, " rrrrr")
