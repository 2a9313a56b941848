"""`homeworth formula`: fit a formula that the user wrote, or show the one inside a model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import homeworth
from homeworth import outputs
from homeworth.cli.commands import Given, command, output
from homeworth.cli.console import end_progress, notice, say_json, say_view
from homeworth.errors import HomeworthError
from homeworth.options import calls
from homeworth.options.declaring import options_of
from homeworth.options.groups import FileOptions, SalesOptions

_SOURCE = Argument(metavar="TABLE|MODEL", help="A table to fit to, or a model to show.")
_SUGGEST = Option("--suggest", help="Propose a few terms, and measure them beside the full model.")
_TABLE = Option("--table", metavar="FILE", help="Write the coefficients: .csv, .md, .xlsx or .parquet.")


@command(calls.FitFormula, writes={"output": outputs.MODEL, "table": outputs.COEFFICIENTS})
def formula(
    given: Given,
    source: Annotated[Path, _SOURCE],
    force: bool,
    as_json: bool,
    suggest: Annotated[bool, _SUGGEST] = False,
    fast: Annotated[bool, Option("--fast", help="With --suggest: a quicker full model.")] = False,
    output: Annotated[Path | None, output("MODEL", "Save the fit as a model.")] = None,
    table: Annotated[Path | None, _TABLE] = None,
) -> Any:
    """Fit your own price formula, with standard errors. Given a model, show its formula."""
    usual = {option.name: option.default for option in options_of(calls.FitFormula)}
    chosen = {name: value for name, value in given.items() if value != usual[name]}
    if suggest:
        if output or table or chosen.keys() - _names(SalesOptions):
            raise HomeworthError("formulas.suggest_alone")
        return _suggest(source, fast, chosen)
    if fast:
        raise HomeworthError("formulas.fast_without_suggest")
    if "formula" in chosen or "terms" in chosen:
        if output and output.suffix.lower() in outputs.COEFFICIENTS.endings:
            raise HomeworthError("formulas.model_named_as_table", path=output)
        return _fit(source, chosen, output, table, force, as_json)
    if output or chosen.keys() - _names(FileOptions):
        raise HomeworthError("formulas.nothing_to_fit")
    from homeworth.api.formulas.coefficients import write_coefficients
    from homeworth.report.summaries.coefficients import coefficients_view

    found = homeworth.formula_of(source)
    if not isinstance(found, homeworth.Coefficients):
        if table:
            raise HomeworthError("formulas.no_coefficients")
        return found
    if table:
        write_coefficients(found, table, force)
    return found if as_json else coefficients_view(found)


def _names(group: type) -> set[str]:
    return {option.name for option in options_of(group)}


def _suggest(source: Path, fast: bool, chosen: Given) -> Any:
    from homeworth.formula.coefficientless import in_quotes

    found = homeworth.suggest_formula(source, fast=fast, **chosen)
    spelled = f"--screen --loss {found.loss} --terms {in_quotes(found.terms)}"
    notice(f"To fit the terms, put this in place of --suggest:\n{spelled}")
    return found


def _fit(
    source: Path, chosen: Given, output: Path | None, table: Path | None, force: bool, as_json: bool
) -> None:
    from homeworth.report.summaries.coefficients import coefficients_view

    for name in {"start", "fix"} & chosen.keys():
        chosen[name] = {key: _number(value, name) for key, value in _pairs(chosen[name], name)}
    if "bounds" in chosen:
        chosen["bounds"] = {key: _ends(value) for key, value in _pairs(chosen["bounds"], "bound")}
    fit = homeworth.fit_formula(source, **chosen)
    if fit.converged and table:
        fit.save_table(table, force=force)
    if fit.converged and output:
        fit.save(output, force=force)
    end_progress()
    if as_json:
        say_json(fit.to_dict())
    else:
        say_view(coefficients_view(fit.to_dict()))
    if not fit.converged:
        raise HomeworthError("formulas.unsaved" if output or table else "formulas.failed", status=fit.status)
    if output:
        figures = fit.model.evaluate()
        notice(
            f"Its median error on {figures['rows']:,} {figures['method']}, is {figures['mdape']:.1%}; "
            f"that of the median price is {figures['baseline']['mdape']:.1%}."
        )


def _pairs(typed: list[str], option: str) -> list[tuple[str, str]]:
    pairs = [pair.rpartition("=") for pair in typed]
    for name, _, value in pairs:
        if not name.strip():
            raise HomeworthError("formulas.no_name", option=option, text=value)
    return [(name.strip(), value) for name, _, value in pairs]


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise HomeworthError("formulas.no_number", option=option, text=text) from None


def _ends(text: str) -> tuple[float | None, ...]:
    if text.count(":") != 1:
        raise HomeworthError("formulas.no_ends", text=text)
    return tuple(_number(end, "bound") if end.strip() else None for end in text.split(":"))
