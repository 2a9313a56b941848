"""`homeworth evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from homeworth.cli import options as opt
from homeworth.cli.console import say, say_json, say_table, showing_progress

PARTS = {"formula": "the formula alone", "without_photos": "without photos", "photos_alone": "photos alone"}


def evaluate(
    model: opt.ModelFile,
    table: Annotated[Path | None, Argument(metavar="[TABLE]", help="Rows with known prices.")] = None,
    price: opt.Price = None,
    photos: opt.Photos = None,
    level: opt.Level = 0.8,
    market: opt.MarketName = None,
    sheet: opt.Sheet = None,
    dayfirst: opt.DayFirst = None,
    as_json: opt.Json = False,
) -> None:
    """Score a model on known prices. Without a table, show the fit's held-out figures."""
    import homeworth

    with showing_progress():
        figures = homeworth.load(model).evaluate(
            table, price=price, photos=photos, level=level, market=market, sheet=sheet, dayfirst=dayfirst
        )
    if as_json:
        say_json(figures)
    else:
        say_figures(figures)


def say_figures(figures: dict[str, Any]) -> None:
    """Print the errors beside the baseline's."""
    from homeworth.money import money

    def cells(name: str, errors: dict[str, float], typical: float) -> tuple[str, ...]:
        currency = "" if "markets" in figures else figures["currency"]
        return (
            name,
            f"{errors['mdape']:.1%}",
            money(errors["mae"], currency, typical),
            f"{errors['log_mae']:.3f}",
        )

    rows = []
    for market, own in figures.get("markets", {"": figures}).items():
        named = {
            "homeworth": own,
            **{f"  {PARTS.get(part, part)}": errors for part, errors in own.get("parts", {}).items()},
        }
        for name, errors in (named | {"guessing the median": own["baseline"]}).items():
            rows.append(cells(f"{market}: {name}" if market else name, errors, own["mae"]))
    say(f"Error on {figures['rows']:,} {figures['method']}:")
    say_table(["", "Median miss", "Mean miss", "Mean log miss"], rows, " rrr")
    say(
        f"The {100 * figures['level']:g}% range held {figures['coverage']:.0%} of the prices; it is typically {figures['width']:.0%} of the estimate wide."
    )
    if photos := figures.get("photos"):
        verdict = "helped" if photos["helped"] else "did not clearly help"
        say(
            f"Photos {verdict}: the error is {abs(photos['gain']):.1%} {'lower' if photos['gain'] >= 0 else 'higher'} with them."
        )
    if figures["log_mae"] > 0.9 * figures["baseline"]["log_mae"]:
        say("This is little better than guessing the median: what was given says little about the price.")
    if figures["recognised"]:
        say(
            f"The model learned from {figures['recognised']:,} of these rows; each got an estimate made without it."
        )
    for reason, count in figures["left_out"].items():
        say(f"Not scored: {count:,} with {reason}.")
