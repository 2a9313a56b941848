"""Which column is the date that goes with the price."""

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.tables.roles.assignment import Roles
from homeworth.tables.roles.price import PRICE, price_rank
from homeworth.tables.values.dates import read_day, read_labelled_day, read_month
from homeworth.tables.values.headers import says, says_only, without
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import plain_code

# How plainly a header names the date of the price.
NOT, UNNAMED, LISTED, PLAIN, SOLD, PAIRED = range(6)
_LIFETIME = 25 * 365  # days: unnamed dates that spread wider are of buildings or births


def _qualifiers(header: str, *meanings: str) -> frozenset[str]:
    """What a header says besides that it is a price or a date: `last sold`, `list`, `sale 2`."""
    kinds = ("sale", "asking", "earlier")
    numbers = {word for word in without(header, *meanings) if word.isdecimal() and len(word) == 1}
    return frozenset({kind for kind in kinds if says(header, kind)} | numbers)


def date_rank(header: str, price: str = "", others: tuple[str, ...] = ()) -> int:
    """How plainly a header names the date of this price. `others` are the table's other headers."""
    if says(header, "other date", "download", "built", "opinion"):
        return NOT
    own, wanted = _qualifiers(header, "date"), _qualifiers(price, "price")
    if own and own == wanted:
        return PAIRED
    if "earlier" in own and "earlier" not in wanted:
        rival = any(price_rank(other) and _qualifiers(other, "price") == own for other in others)
        if rival or "asking" in wanted or not price or "last" not in without(header):
            return NOT
        return SOLD if "sale" in own else UNNAMED
    if "sale" in own:
        rival = any(price_rank(other) >= PRICE and says(other, "sale") for other in others)
        return NOT if "asking" in wanted and rival else SOLD
    return PLAIN if says_only(header, "date") else LISTED if "asking" in own else UNNAMED


def date_part(header: str) -> str:
    """`year`, `month` or `day`, if the header names that part of the sale's date and nothing else."""
    parts = [part for part in ("year", "month", "day") if says(header, part)]
    return parts[0] if len(parts) == 1 and says_only(header, parts[0], "sale", "date") else ""


def find_date(
    profiles: list[Profile], stays: bool, price: str = "", given: str | None = None
) -> tuple[Roles, str]:
    """The sale date, as one column or as a year with a month and perhaps a day; and the evidence."""
    parts: Roles = {}
    for profile in sorted(profiles, key=lambda one: not one.says("sale")):
        if (part := date_part(profile.header)) and _fits_part(profile, part):
            parts.setdefault(part, profile.header)
    if given:
        chosen = next(profile for profile in profiles if profile.header == given)
        if given in parts.values() and "year" in parts:
            return parts, ""
        if chosen.given and chosen.share(lambda cell: read_labelled_day(cell, True)) < 0.5:
            raise HomeworthError("columns.no_dates", column=given, cell=chosen.cells[0][:40])
        return {"date": given}, ""
    others = tuple(one.header for one in profiles if one.numeric >= 0.3 and not one.dated)
    ranks = {
        one: rank
        for one in profiles
        if one.given >= 0.2 * one.rows and _holds_dates(one) and one.header not in parts.values()
        if (rank := date_rank(one.title, price, others)) > UNNAMED or (rank and _could_date_sales(one))
    }
    top = max(ranks.values(), default=NOT)
    best = [one for one, rank in ranks.items() if rank == top]
    split = "year" in parts and ("month" in parts or says(parts["year"], "sale"))
    if split and (top < PLAIN or ("day" in parts and all(one.bare for one in best))):
        return parts if "month" in parts else {"year": parts["year"]}, ""
    if top == NOT or (stays and not (top >= PLAIN and not best[0].says("price"))):
        return {}, ""
    if top == UNNAMED:  # a sale comes after the listing, the contract and the building
        chosen = max(best, key=lambda one: _spread(one)[1])
        why = "the latest of the rows' dates" if len(best) > 1 else "the only date that a sale could have"
    else:
        chosen = max(best, key=lambda one: one.given)
        named = {PAIRED: f"goes with {price}", SOLD: "names a sale", LISTED: "names a listing"}
        why = "the header " + named.get(top, "names a date")
    if "day" in parts and chosen.share(r"^\d{4}\D?\d\d$") > 0.9:
        return {"date": chosen.header, "day": parts["day"]}, why
    return {"date": chosen.header}, why


def _spread(profile: Profile) -> np.ndarray:
    """The first tenth, the middle and the last tenth of a column's dates."""
    days = [value for day in profile.days if day and (value := day.value(True)) is not None]
    return np.quantile(days or [0], [0.1, 0.5, 0.9])


def _could_date_sales(profile: Profile) -> bool:
    """Nearly every row has one, and they lie neither on a download's few days nor over a lifetime."""
    first, _, last = _spread(profile)
    filled = profile.given * profile.weigh(profile.days) >= 0.9 * profile.rows
    return filled and last - first < _LIFETIME and (last - first > 7 or profile.rows < 20)


def _holds_dates(profile: Profile) -> bool:
    if profile.dated:
        return True
    named = profile.says("sale") and says_only(profile.header, "sale", "year", "month")
    return named and profile.share(lambda cell: read_day(cell, True)) >= 0.98 and profile.says("month")


def _fits_part(profile: Profile, part: str) -> bool:
    if part == "month":
        return profile.share(read_month) >= 0.9
    if part == "day":
        return profile.whole and profile.values.max() <= 31
    years = (plain_code(cell.rstrip("年년")) for cell in profile.cells)
    return profile.weigh(len(year) <= 4 and read_day(year, True) for year in years) >= 0.9
