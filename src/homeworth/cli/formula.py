"""`homeworth formula`: fit a formula that the user wrote, or show the one inside a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import homeworth
from homeworth.cli import options
from homeworth.cli.console import notice, say_json, say_view, showing_progress
from homeworth.cli.fit import check_model_output
from homeworth.errors import HomeworthError
from homeworth.files import joined_files

if TYPE_CHECKING:
    from homeworth.api.results import Result

Source = Annotated[Path, Argument(metavar="TABLE|MODEL", help="A table to fit to, or a model to show.")]
Text = Annotated[
    str | None, Option("--formula", metavar="EXPR", help='Such as "price ~ rate[district] * area".')
]
Terms = Annotated[
    str | None,
    Option(
        "--terms", metavar="TERMS", help='As in R, for the log price: "log(area) + C(district) | street".'
    ),
]
Suggest = Annotated[
    bool, Option("--suggest", help="Propose a few terms, and measure them beside the full model.")
]
Fast = Annotated[bool, Option("--fast", help="With --suggest: a quicker full model.")]
Loss = Annotated[
    str | None,
    Option(metavar="NAME", help="absolute (the default), relative, huber, or squared (that of --terms)."),
]
Cluster = Annotated[
    str | None,
    Option(metavar="COL", help="Cluster errors by this column, or `none`. Default: host and home."),
]
Screen = Annotated[bool, Option("--screen", help="Leave out the rows that `fit` sets aside.")]
TableOutput = Annotated[
    Path | None,
    Option("--table", metavar="FILE", help="Write the coefficients: .csv, .md, .xlsx or .parquet."),
]
Start = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A value to start from. May be repeated.")
]
Fix = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Hold a coefficient. May be repeated.")]
Bound = Annotated[
    list[str] | None,
    Option("--bound", "--bounds", metavar="NAME=LOW:HIGH", help="Either end may be empty. May be repeated."),
]
Level = Annotated[
    float,
    Option(metavar="SHARE", parser=options.share, help="The confidence of the coefficients' intervals."),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Save the fit as a model.")]


def formula(
    source: Source,
    text: Text = None,
    terms: Terms = None,
    suggest: Suggest = False,
    loss: Loss = None,
    cluster: Cluster = None,
    screen: Screen = False,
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
    fast: Fast = False,
    output: Output = None,
    table: TableOutput = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fit your own price formula, with standard errors. Given a model, show its formula."""
    from homeworth.api.formulas.coefficients import check_coefficient_output, write_coefficients
    from homeworth.api.results import Coefficients
    from homeworth.formula.coefficientless import in_quotes

    reading: dict[str, Any] = {
        "price": price, "where": where, "sheet": sheet, "encoding": encoding, "join": join,
        "dayfirst": dayfirst,
    }  # fmt: skip
    inputs, written = [source, *joined_files(join)], text is not None or terms is not None
    for_fitting = output or start or fix or bound or loss or cluster or screen or level != 0.9
    if suggest and (written or for_fitting or table):
        raise HomeworthError(
            "--suggest only proposes terms. Run it by itself, and then fit them with --terms."
        )
    if fast and not suggest:
        raise HomeworthError("--fast is for the full model that --suggest fits. Leave it out.")
    if suggest:
        with showing_progress():
            start_with = homeworth.suggest_formula(source, fast=fast, **reading)
        _show(start_with, as_json)
        spelled = f"--screen --loss {start_with.loss} --terms {in_quotes(start_with.terms)}"
        notice(f"\nTo fit it, put this in place of --suggest:\n{spelled}")
        return
    if table:
        check_coefficient_output(table, inputs, force)
    if not written:
        if for_fitting or price or where:
            raise HomeworthError(
                'Those options are for fitting. Add --formula "price ~ rate * area", or --terms.'
            )
        found = homeworth.formula_of(source)
        if table and not isinstance(found, Coefficients):
            raise HomeworthError(
                "--table is for a written formula. For this model's adjustments, use --json."
            )
        _show(found, as_json)
        if table and isinstance(found, Coefficients):
            write_coefficients(found, table, inputs, force)
            notice(f"Wrote {table}.")
        return

    if output and output.suffix.lower() in (".csv", ".md", ".xlsx", ".parquet"):
        raise HomeworthError(f"-o saves a model. For the table of coefficients, give --table {output}.")
    if output:
        check_model_output(output, [*inputs])
    with showing_progress():
        fit = homeworth.fit_formula(
            source,
            text,
            terms=terms,
            loss=loss,
            cluster=cluster,
            screen=screen,
            level=level,
            start={name: _number(value, "--start") for name, value in _pairs(start, "--start NAME=VALUE")},
            fix={name: _number(value, "--fix") for name, value in _pairs(fix, "--fix NAME=VALUE")},
            bounds={name: _ends(value) for name, value in _pairs(bound, "--bound NAME=LOW:HIGH")},
            **reading,
        )
    _show(fit.to_dict(), as_json)
    if not fit.converged:
        raise HomeworthError(
            f"The fit's status is {fit.status!r}" + (", so nothing was saved." if output or table else ".")
        )
    if table:
        fit.save_table(table, force=force)
        notice(f"Wrote {table}.")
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


def _show(found: "Result", as_json: bool) -> None:
    from homeworth.report.summaries.coefficients import coefficients_view

    if as_json:
        say_json(found)
    else:
        say_view(coefficients_view(found) if "coefficients" in found else found.view())
