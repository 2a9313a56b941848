"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def share(typed: str | float) -> float:
    text = str(typed).strip().replace(",", ".")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise BadParameter(f"{typed} is no share. Write 0.9, or 90%.") from None


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file written by `fit`.")]
TableFile = Annotated[Path, Argument(metavar="TABLE", help="A CSV, Excel, Parquet or JSON lines file.")]
TableFiles = Annotated[list[Path], Argument(metavar="TABLE", help="CSV, Excel, Parquet or JSON lines files.")]

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Price = Annotated[str | None, Option(metavar="COL", help="The price column: a header, or a position from 1.")]
Date = Annotated[str | None, Option(metavar="COL", help="The sale date's column.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="The id column, which also names the photos.")]
Label = Annotated[
    str | None, Option(metavar="COL", help="Name comparables by this column. The model file then holds it.")
]
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Leave this column out. May be repeated.")]
Use = Annotated[
    list[str] | None, Option(metavar="COL", help="Learn from a column that was set aside. May be repeated.")
]
Keep = Annotated[
    list[str] | None, Option(metavar="KIND", help="Keep a kind of row that was set aside. May be repeated.")
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COL=VALUE", help="Take only these rows; also !=, <, <=, > and >=. May be repeated."),
]
Market = Annotated[
    str | None, Option(metavar="COL", help="The column that names the market, or `file` for one a file.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
TextEncoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1252.")
]
Join = Annotated[
    list[str] | None,
    Option(metavar="FILE[:KEY]", help="Match another table to this one by a shared key. May be repeated."),
]
Columns = Annotated[
    Path | None, Option(metavar="FILE", help="Follow a columns file, as `inspect --save-columns` writes it.")
]
Force = Annotated[bool, Option("--force", help="Replace a file that is no earlier output.")]
DayFirst = Annotated[
    bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024, where the file cannot tell.")
]
Photos = Annotated[Path | None, Option(metavar="DIR", help="The folder of photos.")]
Level = Annotated[
    float, Option(metavar="SHARE", parser=share, help="How many prices a range should hold: 0.9, or 90%.")
]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Price as of this date, such as 2025-06-30.")]
Fast = Annotated[bool, Option("--fast", help="A first look: much quicker, a little less accurate.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**31 - 1, help="Seed of every random choice.")]
MarketName = Annotated[
    str | None, Option("--market", metavar="NAME", help="Which of the model's markets the rows are in.")
]
TableOutput = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="Write a .csv, .xlsx or .parquet file.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Spread the work over the Dask cluster at this address.")
]
