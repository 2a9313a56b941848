"""Pairing the training columns with those of a table that may spell its headers differently."""

import re
from collections.abc import Callable

from homeworth.errors import HomeworthError
from homeworth.notices import Notice
from homeworth.tables.roles.assignment import Roles, host_rank, id_rank
from homeworth.tables.roles.date import PLAIN, date_part, date_rank
from homeworth.tables.roles.price import AMOUNT, EARLIER, PRICE, price_rank
from homeworth.tables.table import Table
from homeworth.tables.values.headers import SYNONYMS, says, says_only, without
from homeworth.tables.values.spelling import header_key
from homeworth.tables.values.units import header_unit

_UNIT_AT_THE_END = r"(?i)\s*[(\[][^()\[\]]*[)\]]\s*$|[ _](?:m2|m²|sqm|sq ?ft)$"


def _without_unit(header: str) -> str:
    return header_key(re.sub(_UNIT_AT_THE_END, "", header) if header_unit(header) else header)


def _synonym(header: str) -> str:
    return SYNONYMS.get(header_key(header), header_key(header))


def match_headers(trained: list[str], headers: list[str]) -> dict[str, str]:
    """For each training header, the table's. A looser match counts only where it is the only one."""
    matched: dict[str, str] = {}
    keys: tuple[Callable[[str], str], ...] = (str, header_key, _without_unit, _synonym)
    for key in keys:
        taken = set(matched.values())
        free: dict[str, list[str]] = {}
        for header in headers:
            if header not in taken:
                free.setdefault(key(header), []).append(header)
        if not free:
            break
        wanted: dict[str, list[str]] = {}
        for header in trained:
            if header not in matched:
                wanted.setdefault(key(header), []).append(header)
        for spelling in wanted.keys() & free.keys():
            if len(wanted[spelling]) == len(free[spelling]):
                matched.update(zip(wanted[spelling], free[spelling], strict=True))
    return matched


def match_positions(trained: list[str], price: str | None, table: Table, had_header: bool) -> dict[str, str]:
    """The same for a table without a header: it must have all training columns, but may lack the price."""
    headers = table.cells.columns
    if len(headers) == 1 and price:
        return {price: headers[0]}
    for layout in (trained, [header for header in trained if header != price]):
        if len(layout) == len(headers):
            return dict(zip(layout, headers, strict=True))
    remedy = Notice("columns.add_header" if had_header else "columns.same_columns")
    raise HomeworthError(
        "columns.no_header", file=table.name, width=len(headers), trained=len(trained), remedy=remedy
    )


def _offer_rank(header: str) -> int:
    """How plainly a header names the price to judge. That of an earlier sale is never one."""
    rank = price_rank(header)
    if rank >= PRICE:
        return 0 if rank == EARLIER else rank
    named = says_only(header, "asking", "amount") and says(header, "asking")
    return (
        AMOUNT if named and not without(header) & {"list", "listing", "listed", "posted", "published"} else 0
    )


def price_to_judge(headers: list[str]) -> str | None:
    """The header that most plainly names a price that is asked or paid now."""
    best = max(headers, key=_offer_rank, default=None)
    return best if best is not None and _offer_rank(best) else None


def roles_by_name(headers: list[str], wanted: set[str], price: str = "") -> Roles:
    """The roles that these headers plainly name, of those that the training spelling did not find.

    `price` is the header of the table's price, which the date must go with.
    """

    def dates(header: str) -> int:
        rank = date_rank(header, price, tuple(headers))
        sure = rank >= PLAIN and says(header, "date") and not date_part(header)
        return rank if sure and (says(price, "earlier") or not says(header, "earlier")) else 0

    tests: dict[str, Callable[[str], int]] = {
        "date": dates,
        "year": lambda header: date_part(header) == "year" and 1 + says(header, "sale"),
        "month": lambda header: date_part(header) == "month",
        "day": lambda header: date_part(header) == "day",
        "latitude": lambda header: says(header, "latitude") and says_only(header, "latitude"),
        "longitude": lambda header: says(header, "longitude") and says_only(header, "longitude"),
        "id": id_rank,
        "host": host_rank,
    }
    found = {}
    for role in wanted & tests.keys():
        if headers and tests[role](best := max(headers, key=tests[role])):
            found[role] = best
    if "year" in found and "month" not in found and not says(found["year"], "sale"):
        del found["year"]  # alone, it may as well be the year that it was built
    return found
