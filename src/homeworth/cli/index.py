"""`homeworth index`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_json, say_view
from homeworth.errors import HomeworthError
from homeworth.files import check_output, write_page

_TABLES, _CHARTS = (".csv", ".xlsx", ".parquet"), (".html", ".htm", ".svg")


def index(
    model: opt.ModelFile,
    by: Annotated[
        str | None, Option(metavar="COL", help="An index for each value of a fact, such as the district.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write a table (.csv, .xlsx, .parquet) or a chart (.html, .svg).",
        ),
    ] = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Show how prices have moved, with a band: overall, or by a column."""
    import homeworth
    from homeworth.tables import check_table_output, write_table

    ending = output.suffix.lower() if output else ""
    if output and ending in _TABLES:
        check_table_output(output, [model], force=force, columns=("date", "level", "low", "high"))
    elif output and ending in _CHARTS:
        check_output(output, [model])
    elif output:
        raise HomeworthError(
            f"Cannot tell the format of {output}. End its name with .csv, .xlsx or .parquet for a table, "
            "or with .html or .svg for a chart."
        )
    result = homeworth.load(model).index(by=by)
    if as_json:
        say_json(result)
    else:
        say_view(result.view())
    if output:
        if ending in _TABLES:
            write_table(result.table(), output)
        else:
            write_page(result.chart() if ending == ".svg" else result.report(), output)
        notice(f"Wrote {output}.")
