"""`homeworth formula`: fit a formula that the user wrote, or show the one inside a model."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth.cli import options
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress
from homeworth.cli.fit import check_model_output
from homeworth.errors import HomeworthError
from homeworth.files import joined_files

SHOWN_FACTS = 25
SHOWN_LEVELS = 40  # of one category; --json has them all

Source = Annotated[Path, Argument(metavar="TABLE|MODEL", help="A table to fit to, or a model to show.")]
Text = Annotated[
    str | None, Option("--formula", metavar="EXPR", help='Such as "price ~ rate[district] * area".')
]
Loss = Annotated[str, Option(metavar="NAME", help="absolute, relative, huber or squared.")]
Start = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A value to start from. May be repeated.")
]
Fix = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Hold a coefficient. May be repeated.")]
Bound = Annotated[
    list[str] | None,
    Option("--bound", "--bounds", metavar="NAME=LOW:HIGH", help="Either end may be empty. May be repeated."),
]
Level = Annotated[float, Option(metavar="SHARE", help="The confidence of the coefficients' intervals.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Save the fit as a model.")]


def formula(
    source: Source,
    text: Text = None,
    loss: Loss = "absolute",
    start: Start = None,
    fix: Fix = None,
    bound: Bound = None,
    level: Level = 0.9,
    price: options.Price = None,
    where: options.Where = None,
    sheet: options.Sheet = None,
    encoding: options.TextEncoding = None,
    join: options.Join = None,
    dayfirst: options.DayFirst = None,
    output: Output = None,
    as_json: options.Json = False,
) -> None:
    """Fit your own price formula, with intervals. Given a model, show its formula."""
    if text is None:
        if output or start or fix or bound or price or where or (loss, level) != ("absolute", 0.9):
            raise HomeworthError('Those options are for fitting. Add --formula "price ~ rate * area".')
        from homeworth.api.formula_reading import formula_of

        _show(formula_of(source), as_json)
        return

    if output:
        check_model_output(output, [source, *joined_files(join)])
    from homeworth.api.formulas import fit_formula

    settings: dict[str, Any] = {
        "loss": loss,
        "level": level,
        "start": {name: _number(value, "--start") for name, value in _pairs(start, "--start NAME=VALUE")},
        "fix": {name: _number(value, "--fix") for name, value in _pairs(fix, "--fix NAME=VALUE")},
        "bounds": {name: _ends(value) for name, value in _pairs(bound, "--bound NAME=LOW:HIGH")},
    }
    with showing_progress():
        fit = fit_formula(
            source,
            text,
            price=price,
            where=where or (),
            sheet=sheet,
            encoding=encoding,
            join=join,
            dayfirst=dayfirst,
            **settings,
        )
    _show(fit.to_dict(), as_json)
    if not fit.converged:
        raise HomeworthError(
            f"The fit's status is {fit.status!r}" + (", so nothing was saved." if output else ".")
        )
    if output:
        with showing_progress():
            fit.save(output)
        figures = fit.model.evaluate()
        notice(
            f"Wrote {output}. Its median error on {figures['rows']:,} {figures['method']}, is "
            f"{figures['mdape']:.1%}; that of the median price is {figures['baseline']['mdape']:.1%}."
        )


def _pairs(given: list[str] | None, form: str) -> list[tuple[str, str]]:
    pairs = [pair.rpartition("=") for pair in given or ()]
    for name, _, value in pairs:
        if not name.strip():
            raise HomeworthError(f"Write {form}, not {value!r}.")
    return [(name.strip(), value) for name, _, value in pairs]


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise HomeworthError(f"{option} takes a plain number such as 2500.5, not {text!r}.") from None


def _ends(text: str) -> tuple[float | None, float | None]:
    low, colon, high = text.partition(":")
    if not colon:
        raise HomeworthError(f"--bound takes NAME=LOW:HIGH, such as rate=0: or rate=0:5000, not {text!r}.")
    return _number(low, "--bound") if low.strip() else None, _number(
        high, "--bound"
    ) if high.strip() else None


def _show(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(found)
    elif "adjustments" in found:
        _show_adjustments(found)
    else:
        _show_coefficients(found)


def _figure(value: float | None, margin: float = 0.0) -> str:
    """Five digits, or as many more as a narrow interval needs."""
    if not value:
        return "" if value is None else "0"
    decimals = 4 - math.floor(math.log10(abs(value)))
    if margin > 1e-9 * abs(value):
        decimals = max(decimals, 1 - math.floor(math.log10(margin)))
    return f"{value:,.{max(decimals, 0)}f}" if 1e-5 <= abs(value) < 1e15 else f"{value:.5g}"


def _row(name: str, estimate: dict[str, Any]) -> list[str]:
    margin = 0.0 if estimate["low"] is None else estimate["high"] - estimate["low"]
    remarks = {
        "cannot be told": estimate["value"] is None,
        "fixed": estimate["fixed"],
        "at its bound": estimate["at_bound"],
        f"wide: about {estimate['rows_to_halve'] or 0:,} rows would halve it": estimate["rows_to_halve"],
    }
    figures = [_figure(estimate[key], margin) for key in ("value", "low", "high")]
    return [name, *figures, "; ".join(remark for remark, holds in remarks.items() if holds)]


def _show_coefficients(fit: dict[str, Any]) -> None:
    say(fit["formula"])
    say(f"{fit['rows']:,} rows, mean {fit['loss_name']} loss {_figure(fit['loss'])}, {fit['status']}")
    for reason, count in fit["set_aside"].items():
        say(f"Not used: {count:,} row{'s' * (count != 1)} ({reason})")
    header = ["value", f"{100 * fit['level']:g}% from", "to", ""]
    say()
    say_table(["coefficient", *header], [_row(*pair) for pair in fit["coefficients"].items()], " rrr")
    if tied := fit["unidentified"]:
        names = ", ".join(tied[:12]) + (f" and {len(tied) - 12:,} more" if len(tied) > 12 else "")
        say(f"\nThese rows cannot tell {names}: other values give the same prices.")
        if fit["identified"]:
            say("They can tell:\n")
            say_table(
                ["combination", *header], [_row(one["expression"], one) for one in fit["identified"]], " rrr"
            )
        say("\nTo get single values, hold one with --fix NAME=VALUE, or drop a term.")
    free = [one for one in fit["coefficients"].values() if one["value"] is not None and not one["fixed"]]
    if fit["status"] == "converged" and free and all(one["low"] is None for one in free):
        say("\nIntervals need more rows than coefficients.")


def _show_adjustments(found: dict[str, Any]) -> None:
    rows, counts = [], dict[str, int]()
    for one in found["adjustments"]:
        counts[one["fact"]] = count = counts.get(one["fact"], 0) + 1
        if len(counts) > SHOWN_FACTS:
            continue
        amount = "" if one["amount"] is None else f"{one['amount']:+,.{2 * (found['typical_price'] < 1000)}f}"
        if count <= SHOWN_LEVELS:
            rows.append([one["fact"] * (count == 1), one["change"], f"{one['effect']:+.1%}", amount])
        elif count == SHOWN_LEVELS + 1:
            rows.append(["", "... (--json lists every level)", "", ""])
    say("What one change does to a price, with all other facts the same. The weightiest facts come first.\n")
    money = f"on {_figure(found['typical_price'])}" if found["typical_price"] else ""
    say_table(["fact", "change", "price", money], rows, "  rr")
    if len(counts) > SHOWN_FACTS:
        say(f"\n--json lists {len(counts) - SHOWN_FACTS} lesser facts too.")
    say("\nFacts that move together, such as an area and its parts, share their effect.")
    if index := found["price_index"]:
        say("\nPrice index (the last sale is 100)\n")
        first = 0 if len({point["market"] for point in index}) > 1 else 1
        rows = [[point["market"], point["date"], f"{point['level']:.1f}"][first:] for point in index]
        say_table(["market", "date", "level"][first:], rows, "  r"[first:])
    if accuracy := found["accuracy"]:
        own, blend = accuracy["formula"], accuracy["blend"]
        say(
            f"\nOn {accuracy['rows']:,} held-out rows, this formula's median error is {own['mdape']:.1%} "
            f"and the whole model's {blend['mdape']:.1%}.\n"
            f"Its mean log error is {own['log_mae']:.3f} against "
            f"{blend['log_mae']:.3f}, which is {abs(accuracy['given_up']):.0%} "
            f"{'more' if accuracy['given_up'] >= 0 else 'less'}."
        )
