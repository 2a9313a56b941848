"""`homeworth deals`."""

import json
import sys
from typing import TYPE_CHECKING

from homeworth.cli import options as opt
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress
from homeworth.cli.predict import say_rows
from homeworth.files import joined_files

if TYPE_CHECKING:
    from homeworth.api.dealing import Deals

SHOWN = {"under": 10, "over": 5, "check": 5}
TITLES = {"under": "Furthest under", "over": "Furthest over", "check": "To check"}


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
    from homeworth.api.asking import PredictOptions
    from homeworth.api.dealing import describe, find_deals
    from homeworth.model.storage.archive import read_state
    from homeworth.tables import check_table_output

    if output:
        check_table_output(output, [model, table, *joined_files(join)], force=force)
    asking = PredictOptions(
        photos=photos,
        as_of=as_of,
        market=market,
        price=price,
        sheet=sheet,
        encoding=encoding,
        join=join,
        dayfirst=dayfirst,
    )
    with showing_progress():
        found = find_deals(read_state(model), table, asking, level)
    piped = not (output or as_json or sys.stdout.isatty())
    if output or piped:
        say_rows([found.ranked()], output, False)
    if as_json:
        say_json(found.summary | {"rows": json.loads(found.ranked().write_json())})
        return
    for sentence in describe(found.summary):
        (notice if piped else say)(sentence)
    if not piped:
        _say_flagged(found)
        if not output:
            notice("Add -o deals.csv for every row.")


def _say_flagged(found: "Deals") -> None:
    from homeworth.money import money

    ranked, currency = found.about.hstack(found.answers)[found.order], found.summary["currency"]
    for verdict, most in SHOWN.items():
        rows = ranked.filter(verdict=verdict)
        rows = (rows.reverse() if verdict == "over" else rows).head(most)
        if rows.height:
            say()
            cells = [
                (
                    row["label"] or row["id"] or "",
                    row["table_row"],
                    *(money(row[name], currency, row["estimate"]) for name in ("price", "estimate")),
                    f"{row['gap']:+,.0%}",
                    row["reasons"],
                )
                for row in rows.iter_rows(named=True)
            ]
            say_table([TITLES[verdict], "Row", "Price", "Estimate", "Gap", "Why"], cells, " rrrr")
