"""`homeworth inspect`, and the account of a reading that `fit` prints too."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from homeworth.cli import options
from homeworth.cli.console import notice, say, say_json, say_table, showing_progress

_ROWS = {
    "no price": "no price, or one of zero",
    "other currency": "a price in another currency than nearly all others",
    "token price": "a price too low to be a market's (--keep token)",
    "rent": "rents among sale prices (--keep rent)",
    "repeat": "the same sale listed again (--keep repeat)",
    "package": "one price for several lots (--keep package)",
    "undated": "no date among dated sales (--keep undated)",
    "stray date": "a date in the future, or far from all others (--keep stray)",
    "non-market sale": "no market sale: a gift, a mortgage, a family transfer (--keep non-market)",
    "placeholder price": "a stock figure far above any real price (--keep placeholder)",
    "unbuilt": "sold before the present building stood (--keep unbuilt)",
    "total row": "the sum of the other prices (--keep total)",
}
_PRICES = {"sale": "sale prices", "asking": "asking prices", "nightly": "nightly prices"}


def inspect(
    tables: options.TableFiles,
    price: options.Price = None,
    date: options.Date = None,
    id: options.Id = None,
    label: options.Label = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    keep: options.Keep = None,
    where: options.Where = None,
    market: options.Market = None,
    sheet: options.Sheet = None,
    encoding: options.TextEncoding = None,
    join: options.Join = None,
    columns: options.Columns = None,
    save_columns: Annotated[
        Path | None, Option(metavar="FILE", help="Write each column's role, name and unit to a file to edit.")
    ] = None,
    force: options.Force = False,
    dayfirst: options.DayFirst = None,
    json: options.Json = False,
) -> None:
    """Show how a table is read, before any fit."""
    from homeworth.api import inspecting

    with showing_progress():
        summary = inspecting.inspect(
            tables, price=price, date=date, id=id, label=label, ignore=ignore, use=use, keep=keep,
            where=where, market=market, sheet=sheet, encoding=encoding, join=join, columns=columns,
            dayfirst=dayfirst, save_columns=save_columns, force=force,
        )  # fmt: skip
    if json:
        say_json(summary)
    else:
        say_reading(summary, brief=False)
    if save_columns:
        notice(f"Wrote {save_columns}. Edit it, and give it to `fit --columns`.")


def say_reading(summary: dict[str, Any], brief: bool) -> None:
    """Print what was used and what was set aside. If not `brief`, with a line for every column."""
    say(f"{', '.join(summary['files'])}: {summary['rows']:,} rows, {summary['used']:,} to learn from")
    for file, encoding in summary.get("encodings", {}).items():
        if not (brief and encoding.startswith("utf")):
            say(f"Encoding of {file}: {encoding} (--encoding names another)")
    if (median := summary["median_price"]) is not None:
        amount = f"{median:,.0f}" if median >= 1000 else f"{median:,.2f}".removesuffix(".00")
        currency = summary["currency"]
        money = f"{amount} {currency}" if currency.isalpha() else f"{currency}{amount}"
        typical = "" if summary["markets"] else f", median {money}"
        say(f"Price: {_column(summary['price'])} ({_PRICES[summary['price_kind']]}{typical})")
    if summary["first_date"]:
        say(f"Date: {_column(summary['date'])} ({summary['first_date']} to {summary['last_date']})")
    for market in summary["markets"][:20]:
        say(f"Market {market['market']}: {market['used']:,} rows, median {market['median_price']:,.0f}")
    if summary["set_aside"]:
        say("Rows set aside:")
        for reason, count in summary["set_aside"].items():
            say(f"  {count:>7,}  {_ROWS.get(reason, reason)}")
    if brief:
        _say_columns_briefly(summary["columns"])
    else:
        say()
        rows = [(one["name"], one["kind"], one["role"], _why(one)) for one in summary["columns"]]
        say_table(("Column", "Kind", "Role", "Why"), rows)
    for note in summary["notes"]:
        say(f"Note: {note}")


def _column(name: str | int) -> str:
    return f"column {name}" if isinstance(name, int) else name


def _why(column: dict[str, Any]) -> str:
    count = column["unreadable"]
    unread = f"{count:,} cell{'s' * (count > 1)} could not be read" if count else ""
    return "; ".join(filter(None, [column["why"], unread]))


def _say_columns_briefly(columns: list[dict[str, Any]]) -> None:
    def named(*roles: str) -> list[str]:
        return [one["name"] for one in columns if one["role"] in roles]

    def some(names: list[str]) -> str:
        return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")

    roles = {"Place": ("latitude", "longitude"), "Id": ("id",), "Host": ("host",), "Photos": ("photos",)}
    found = [f"{title}: {some(names)}" for title, wanted in roles.items() if (names := named(*wanted))]
    say("; ".join([f"Facts: {len(named('feature'))} columns", *found]))
    aside = [f"{one['name']} {one['why']}" for one in columns if one["role"] in ("leak", "opinion", "terms")]
    for role, why in (
        ("personal", "names, contacts or addresses"),
        ("unused", "empty, constant, ids or links"),
    ):
        aside += [f"{some(names)}: {why}"] if (names := named(role)) else []
    if aside:
        say("Columns set aside (--use COL takes one back):")
        for line in aside:
            say(f"  {line}")
    if unread := [f"{one['name']} ({one['unreadable']:,})" for one in columns if one["unreadable"]]:
        say(f"Cells that could not be read, and count as unknown: {some(unread)}")
