"""`homeworth predict`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from homeworth import workers
from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_json, showing_progress
from homeworth.files import joined_files

if TYPE_CHECKING:
    import polars as pl


def predict(
    model: opt.ModelFile,
    sources: Annotated[
        list[Path],
        Argument(metavar="TABLE|PHOTO", help="One table, a folder of Parquet files, or photos."),
    ],
    photos: opt.Photos = None,
    level: opt.Level = 0.8,
    as_of: opt.AsOf = None,
    market: opt.MarketName = None,
    output: opt.TableOutput = None,
    force: opt.Force = False,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Price every row of a table, or bare photos, each with a range."""
    import homeworth
    from homeworth.tables import check_table_output

    if output:
        parts = [file for source in sources if source.is_dir() for file in source.rglob("*.parquet")]
        check_table_output(output, [model, *sources, *parts, *joined_files(join)], force=force)
    with showing_progress(), workers.scheduler(scheduler):
        batches = homeworth.load(model).predict_batches(
            sources, level=level, photos=photos, as_of=as_of, market=market, sheet=sheet, encoding=encoding,
            join=join, dayfirst=dayfirst,
        )  # fmt: skip
        say_rows(batches, output, as_json)


def say_rows(frames: Iterable["pl.DataFrame"], output: Path | None, as_json: bool) -> None:
    """Write rows to a file, or print them as JSON or CSV."""
    import json

    from homeworth.tables import write_csv, write_table

    if as_json:
        frames = list(frames)
        say_json({"rows": [row for frame in frames for row in json.loads(frame.write_json())]})
    if output:
        write_table(frames, output)
        notice(f"Wrote {output}.")
    elif not as_json:
        sys.stdout.flush()
        write_csv(frames, sys.stdout.buffer)
