"""An assessor's commands: `roll` and `ratios`."""

from pathlib import Path
from typing import Annotated, Any

import homeworth
from homeworth import outputs
from homeworth.cli.commands import Given, ModelFile, TableOutput, command, html
from homeworth.cli.console import notice, records, say_rows
from homeworth.options import calls


def _table(values: Given) -> outputs.Product:
    return outputs.TABLE if values["find"] is None else outputs.PARCEL


@command(calls.Roll, writes={"output": _table, "html": outputs.PAGE}, spreads=True)
def roll(
    given: Given,
    model: ModelFile,
    force: bool,
    as_json: bool,
    output: TableOutput = None,
    html: Annotated[Path | None, html("Write totals, maps and the ratio study as one page.")] = None,
) -> Any:
    """Value every parcel at one date, as land and building, and rank those that need review."""
    made, whole = homeworth.load(model).roll(**given), "find" not in given
    if output:
        made.save(output, force=force)
    if html:
        made.page().save(html, force=force)
    if as_json:
        return made.summary | {"rows": records(made.table)}
    findings = "\n".join(map(str, made.view()))
    if output or (html and whole):
        return [findings] if whole else None
    say_rows([made.table], None, force)
    return notice(findings) if whole else None


@command(calls.Ratios, writes={"html": outputs.PAGE})
def ratios(given: Given) -> Any:
    """Run the assessors' ratio study on anyone's values: level, uniformity, equity and sales chasing."""
    return homeworth.ratios(**given)
