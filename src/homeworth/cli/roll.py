"""`homeworth roll`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from homeworth import workers
from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, showing_progress
from homeworth.cli.predict import say_rows
from homeworth.cli.ratios import Previous
from homeworth.errors import HomeworthError
from homeworth.files import check_page, joined_files, write_page


def _column(what: str) -> Any:
    return Option(metavar="COL", help=f"The column of {what}, if it is not found.")


def roll(
    model: opt.ModelFile,
    parcels: Annotated[Path, Argument(metavar="PARCELS", help="A table of parcels, or of their buildings.")],
    as_of: Annotated[str, Option(metavar="DATE", help="The valuation date, such as 2026-01-01.")],
    previous: Previous = None,
    find: Annotated[
        str | None, Option(metavar="ID", help="Value only this parcel. --html then writes its valuation.")
    ] = None,
    output: opt.TableOutput = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write totals, maps and the ratio study as one page.")
    ] = None,
    where: opt.Where = None,
    step: Annotated[
        float | None, Option("--round", metavar="AMOUNT", help="Round values to a multiple of this amount.")
    ] = None,
    land_share: Annotated[
        float | None,
        Option(metavar="SHARE", parser=opt.share, help="Take this share of each value as land, such as 25%."),
    ] = None,
    id: Annotated[str | None, _column("parcel numbers")] = None,
    by: Annotated[str | None, _column("districts")] = None,
    kind: Annotated[str | None, _column("the class or use of property")] = None,
    lot: Annotated[str | None, _column("lot sizes")] = None,
    area: Annotated[str | None, _column("floor areas")] = None,
    level: opt.Level = 0.8,
    photos: opt.Photos = None,
    market: opt.MarketName = None,
    force: opt.Force = False,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Value every parcel at one date, as land and building, and rank those that need review."""
    import homeworth
    from homeworth.model.roll.valuation import AMOUNTS
    from homeworth.report.roll_words import findings
    from homeworth.tables import check_table_output

    inputs = [model, parcels, *joined_files(join)]
    if output:
        check_table_output(output, inputs, force=force, columns=AMOUNTS)
    if html:
        check_page(html, inputs)
    if output and html and output.resolve() == html.resolve():
        raise HomeworthError(f"-o and --html both name {html}. Give each its own file.")
    if output and find is not None and output.exists() and not force:
        raise HomeworthError(
            f"{output} would be replaced by one parcel. Choose another name, or add --force."
        )
    with showing_progress(), workers.scheduler(scheduler):
        made = homeworth.load(model).roll(
            parcels, as_of=as_of, previous=previous, find=find, where=where, round_to=step, level=level,
            land_share=land_share, id=id, by=by, kind=kind, lot=lot, area=area, photos=photos,
            market=market, sheet=sheet, encoding=encoding, join=join, dayfirst=dayfirst,
        )  # fmt: skip
    as_table = not (as_json or output or (html and find is None))
    if output:
        made.save(output, force=force)
        notice(f"Wrote {output}.")
    elif as_table:
        say_rows([made.table], None, False)
    if html:
        write_page(made.page(), html)
        notice(f"Wrote {html}.")
    if as_json:
        say_json(made.summary | {"rows": json.loads(made.table.write_json())})
    elif find is None:
        for sentence in findings(made.summary):
            (notice if as_table else say)(sentence)
