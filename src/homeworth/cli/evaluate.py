"""`homeworth evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress
from homeworth.cli.ratios import By, say_ratios
from homeworth.files import check_page, joined_files, write_page

PARTS = {"formula": "the formula alone", "without_photos": "without photos", "photos_alone": "photos alone"}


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
    from homeworth.api.asking import PredictOptions
    from homeworth.api.evaluating import figures, score
    from homeworth.api.reporting import report
    from homeworth.model.storage.archive import read_state

    asking = PredictOptions(
        photos=photos,
        market=market,
        price=price,
        sheet=sheet,
        encoding=encoding,
        join=join,
        dayfirst=dayfirst,
    )
    with showing_progress():
        state = read_state(model)
        scored = score(state, table, asking, level, by)
        found = figures(state, scored)
        if html:
            write_page(report(state, scored), html)
    if as_json:
        say_json(found)
    else:
        say_figures(found)
        _say_groups(found)
        say()
        say_ratios(found["ratios"])
    if html:
        notice(f"Wrote {html}.")


def _say_groups(figures: dict[str, Any]) -> None:
    from homeworth.study.ratios import FEWEST

    rows = [
        (
            each["group"],
            f"{each['rows']:,}",
            f"{each['mdape']:.1%}",
            f"{each['baseline']['mdape']:.1%}",
            f"{each['coverage']:.0%}",
        )
        if each["rows"] >= FEWEST
        else (each["group"], each["rows"], "too few", "", "")
        for each in figures["groups"]
    ]
    if rows:
        say()
        say_table([figures["by"], "Rows", "Median miss", "By guessing", "In range"], rows, " rrrr")


def say_figures(figures: dict[str, Any]) -> None:
    """Print the errors beside the baseline's."""
    from homeworth.money import money
    from homeworth.report.words import recognition
    from homeworth.study.errors import beats_nothing

    def cells(name: str, errors: dict[str, float], typical: float) -> tuple[str, ...]:
        currency = "" if "markets" in figures else figures["currency"]
        return (
            name,
            f"{errors['mdape']:.1%}",
            f"{errors['ppe10']:.0%}",
            money(errors["mae"], currency, typical),
            f"{errors['log_mae']:.3f}",
        )

    rows = []
    for market, own in figures.get("markets", {"": figures}).items():
        named = {
            "homeworth": own,
            **{
                f"  {PARTS.get(part, part)}": errors
                for part, errors in own.get("parts", {}).items()
                if abs(errors["log_mae"] - own["log_mae"]) > 1e-9 or part != "formula"
            },
        }
        for name, errors in (named | {"guessing the median": own["baseline"]}).items():
            rows.append(cells(f"{market}: {name}" if market else name, errors, own["mae"]))
    say(f"Error on {figures['rows']:,} {figures['method']}:")
    say_table(["", "Median miss", "Within 10%", "Mean miss", "Mean log miss"], rows, " rrrr")
    say(
        f"The {100 * figures['level']:g}% range held {figures['coverage']:.0%} of the prices; "
        f"it is typically {figures['width']:.0%} of the estimate wide."
    )
    if photos := figures.get("photos"):
        verdict = "helped" if photos["helped"] else "did not clearly help"
        side = "lower" if photos["gain"] >= 0 else "higher"
        say(f"Photos {verdict}: the error is {abs(photos['gain']):.1%} {side} with them.")
    if figures["implausible"]:
        say(
            f"Prices 20 times off their estimate, such as token transfers: {figures['implausible']:,}. "
            "They are scored too, and weigh on every mean."
        )
    elif beats_nothing(figures["log_mae"], figures["baseline"]["log_mae"]):
        say("This is little better than guessing the median: what was given says little about the price.")
    if figures["recognised"]:
        say(recognition(figures))
    for reason, count in figures["left_out"].items():
        say(f"Not scored: {count:,} with {reason}.")
