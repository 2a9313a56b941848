"""How tables were read."""

from typing import Any

from homeworth.report.views import Grid, Lines

SET_ASIDE = {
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


def reading_lines(summary: dict[str, Any], brief: bool) -> Lines:
    """What was used and what was set aside. If not `brief`, with a line for every column."""
    yield f"{', '.join(summary['files'])}: {summary['rows']:,} rows, {summary['used']:,} to learn from"
    for file, encoding in summary.get("encodings", {}).items():
        if not (brief and encoding.startswith("utf")):
            yield f"Encoding of {file}: {encoding} (--encoding names another)"
    if (median := summary["median_price"]) is not None:
        amount = f"{median:,.0f}" if median >= 1000 else f"{median:,.2f}".removesuffix(".00")
        currency = summary["currency"]
        money = f"{amount} {currency}" if currency.isalpha() else f"{currency}{amount}"
        typical = "" if summary["markets"] else f", median {money}"
        yield f"Price: {_column(summary['price'])} ({_PRICES[summary['price_kind']]}{typical})"
    if summary["first_date"]:
        yield f"Date: {_column(summary['date'])} ({summary['first_date']} to {summary['last_date']})"
    for market in summary["markets"][:20]:
        yield f"Market {market['market']}: {market['used']:,} rows, median {market['median_price']:,.0f}"
    if summary["set_aside"]:
        yield "Rows set aside:"
        for reason, count in summary["set_aside"].items():
            yield f"  {count:>7,}  {SET_ASIDE.get(reason, reason)}"
    if brief:
        yield from _columns_briefly(summary["columns"])
    else:
        yield ""
        rows = [(one["name"], one["kind"], one["role"], _why(one)) for one in summary["columns"]]
        yield Grid(("Column", "Kind", "Role", "Why"), rows)
    for note in summary["notes"]:
        yield f"Note: {note}"


def _column(name: str | int) -> str:
    return f"column {name}" if isinstance(name, int) else name


def _why(column: dict[str, Any]) -> str:
    count = column["unreadable"]
    unread = f"{count:,} cell{'s' * (count > 1)} could not be read" if count else ""
    return "; ".join(filter(None, [column["why"], unread]))


def _columns_briefly(columns: list[dict[str, Any]]) -> Lines:
    def named(*roles: str) -> list[str]:
        return [one["name"] for one in columns if one["role"] in roles]

    def some(names: list[str]) -> str:
        return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")

    roles = {"Place": ("latitude", "longitude"), "Address": ("address",), "Id": ("id",)}
    roles |= {"Host": ("host",), "Photos": ("photos",)}
    found = [f"{title}: {some(names)}" for title, wanted in roles.items() if (names := named(*wanted))]
    yield "; ".join([f"Facts: {len(named('feature'))} columns", *found])
    aside = [f"{one['name']} {one['why']}" for one in columns if one["role"] in ("leak", "opinion", "terms")]
    for role, why in (
        ("personal", "names, contacts or mailing addresses"),
        ("unused", "empty, constant, ids or links"),
    ):
        aside += [f"{some(names)}: {why}"] if (names := named(role)) else []
    if aside:
        yield "Columns set aside (--use COL takes one back):"
        for line in aside:
            yield f"  {line}"
    if unread := [f"{one['name']} ({one['unreadable']:,})" for one in columns if one["unreadable"]]:
        yield f"Cells that could not be read, and count as unknown: {some(unread)}"
