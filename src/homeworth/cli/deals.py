"""`homeworth deals`."""

import json
import sys

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say_json, say_view, showing_progress
from homeworth.cli.predict import say_rows
from homeworth.files import joined_files


def deals(
    model: opt.ModelFile,
    table: opt.TableFile,
    price: opt.Price = None,
    photos: opt.Photos = None,
    level: opt.Level = 0.9,
    as_of: opt.AsOf = None,
    market: opt.MarketName = None,
    output: opt.TableOutput = None,
    force: opt.Force = False,
    sheet: opt.Sheet = None,
    encoding: opt.TextEncoding = None,
    join: opt.Join = None,
    dayfirst: opt.DayFirst = None,
    as_json: opt.Json = False,
) -> None:
    """Find under- and over-priced listings, best deal first."""
    import homeworth
    from homeworth.tables import check_table_output

    if output:
        check_table_output(output, [model, table, *joined_files(join)], force=force)
    with showing_progress():
        found = homeworth.load(model).find_deals(
            table, level=level, photos=photos, as_of=as_of, market=market, price=price, sheet=sheet,
            encoding=encoding, join=join, dayfirst=dayfirst,
        )  # fmt: skip
    piped = not (output or as_json or sys.stdout.isatty())
    if output or piped:
        say_rows([found.ranked()], output, False)
    if as_json:
        say_json(found.summary | {"rows": json.loads(found.ranked().write_json())})
    elif piped:
        notice(str(found.view()[0]))
    else:
        say_view(found.view())
        if not output:
            notice("Add -o deals.csv for every row.")
