"""Which columns hold the price, the sale date, the id, the place, the host and the photos."""

import re
from itertools import pairwise

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.tables.table import listed
from homeworth.tables.values.dates import read_day, read_month
from homeworth.tables.values.headers import says, says_only
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import header_key, plain_code

Roles = dict[str, str]  # role: header

PICTURE = r"(?i)\.(?:jpe?g|png|webp|heic|heif|avif|gif|bmp|tiff?)\b"
POINT = r"(?i)^(point ?)?[(\[]? ?(-?\d{1,3}\.\d{3,})(?:, ?|; ?| )(-?\d{1,3}\.\d{3,}) ?[)\]]?$"
DAMAGED_ID = r"^\d[.,]\d+[eE]\+\d+$"  # a long number after a spreadsheet has rounded it


def price_rank(header: str) -> int:
    """How plainly a header names the price: 0 if it does not."""
    counts = says(header, "count") and not says(header, "amount")
    if counts or says(header, "rate") or says(header, "date") or says(header, "id"):
        return 0
    if says(header, "opinion") or says(header, "typical") or says(header, "other date"):
        return 1 if says(header, "price") or says(header, "amount") else 0
    if not says(header, "price"):
        return (3 if says_only(header, "amount", "money", "sale") else 1) if says(header, "amount") else 0
    if says(header, "period") or re.search(
        r"(?i)(?<![a-z])(log|original|old|min|max|change|drop)(?![a-z])", header
    ):
        return 2
    if says(header, "sale"):
        return 6 if header_key(header).startswith("last") else 7
    return 6 if says_only(header, "price", "money") else 5 if says(header, "asking") else 4


def find_price(profiles: list[Profile], name: str, required: bool) -> str | None:
    """The price column where that is plain; else an error that lists the candidates."""
    numbers = [one for one in profiles if one.numeric >= 0.3 and not one.dated and (one.values > 0).any()]
    fullest = max((one.given for one in numbers if price_rank(one.header) > 3), default=0)
    ranks = {one.header: price_rank(one.header) for one in numbers if one.given >= 0.1 * fullest}
    top = max(ranks.values(), default=0)
    best = [header for header, rank in ranks.items() if rank == top]
    if top >= 3:  # `price` beside `lprice`
        best = [one for one in best if all(header_key(one) in header_key(other) for other in best)] or best
    else:
        likely = [one.header for one in numbers if _looks_like_prices(one)]
        named = [header for header in likely if ranks.get(header)]
        best = named or likely
        if len(profiles) == 1:
            best = [one.header for one in numbers if not one.says("id")]
    if len(best) == 1:
        return best[0]
    if not required:
        return None
    candidates = best or sorted(
        (one.header for one in numbers if one.distinct > 2), key=lambda header: -ranks.get(header, 0)
    )
    if not candidates:
        raise HomeworthError(
            f"{name} has no column of prices. Give a table with known prices, or see --price."
        )
    raise HomeworthError(
        f"Cannot tell which column of {name} is the price. It could be {listed(candidates, 'or', 8)}. "
        "Name it with --price COL."
    )


def _looks_like_prices(profile: Profile) -> bool:
    """Amounts with a currency, or large and mostly round numbers."""
    if any(profile.says(meaning) for meaning in ("id", "postcode", "physical", "rate", "contact", "period")):
        return False
    if profile.weigh(amount and amount.currency for amount in profile.amounts) >= 0.5:
        return not profile.says("money") or profile.says("amount")
    values = profile.values
    round_ones = profile.weigh(amount and max(amount[:2]) % 50 == 0 for amount in profile.amounts)
    return profile.bare and profile.distinct > 2 and float(np.median(values)) >= 5000 and round_ones >= 0.4


def date_rank(header: str) -> int:
    """How plainly a header names the date of the price: 0 if it names another date."""
    if says(header, "other date"):
        return 0
    if says(header, "sale"):
        return 4
    return 3 if says_only(header, "date") else 2 if says(header, "asking") else 1


def date_part(header: str) -> str:
    """`year`, `month` or `day`, if the header names that part of the sale's date and nothing else."""
    parts = [part for part in ("year", "month", "day") if says(header, part)]
    return parts[0] if len(parts) == 1 and says_only(header, parts[0], "sale", "date") else ""


def find_date(profiles: list[Profile], stays: bool, given: str | None = None) -> Roles:
    """The sale date: one column, or a year with a month and perhaps a day."""
    parts: Roles = {}
    for profile in sorted(profiles, key=lambda one: not one.says("sale")):
        if (part := date_part(profile.header)) and _fits_part(profile, part):
            parts.setdefault(part, profile.header)
    if given:
        chosen = next(profile for profile in profiles if profile.header == given)
        if given in parts.values() and "year" in parts:
            return parts
        if chosen.given and chosen.share(lambda cell: read_day(cell, True)) < 0.5:
            raise HomeworthError(
                f"The column {given!r} does not hold dates (it has {chosen.cells[0][:40]!r}). "
                "Give --date a column with dates such as 2024-01-31."
            )
        return {"date": given}
    dates = [
        one
        for one in profiles
        if one.given >= 0.2 * one.rows and _holds_dates(one) and one.header not in parts.values()
    ]
    top = max((date_rank(one.header) for one in dates), default=0)
    best = [one for one in dates if date_rank(one.header) == top]
    split = "year" in parts and ("month" in parts or says(parts["year"], "sale"))
    if split and (top < 3 or ("day" in parts and all(one.bare for one in best))):
        return parts if "month" in parts else {"year": parts["year"]}
    if top == 0 or (top < 3 and stays) or (top == 1 and len(best) > 1):
        return {}
    chosen = max(best, key=lambda one: one.given)
    if "day" in parts and chosen.share(r"^\d{4}\D?\d\d$") > 0.9:
        return {"date": chosen.header, "day": parts["day"]}
    return {"date": chosen.header}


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
    return (
        profile.share(lambda cell: len(year := plain_code(cell.rstrip("年년"))) <= 4 and read_day(year, True))
        >= 0.9
    )


def find_place(profiles: list[Profile]) -> Roles:
    """Latitude and longitude, both in one column, or projected x and y."""

    def first(meaning: str, low: float, high: float) -> Profile | None:
        named = [one for one in profiles if one.says(meaning) and one.bare and one.given]
        fitting = [
            one
            for one in named
            if low <= np.median(np.abs(_degrees(one) if high < 1e3 else one.values)) <= high
        ]
        return min(fitting, key=lambda one: (not says_only(one.header, meaning), -one.given), default=None)

    if (lat := first("latitude", 0, 90)) and (lon := first("longitude", 0, 180)) and lat is not lon:
        return {"latitude": lat.header, "longitude": lon.header}
    for profile in profiles:
        if not profile.bare and profile.share(POINT) >= 0.8:
            return {"point": profile.header}
    if (x := first("x", 1e3, 1e8)) and (y := first("y", 1e3, 1e8)) and x is not y:
        return {"x": x.header, "y": y.header}
    for one, other in pairwise(profiles):
        if _looks_like_degrees(one) and _looks_like_degrees(other):
            swapped = one.says("x") or np.abs(one.values).max() > 90
            lat, lon = (other, one) if swapped else (one, other)
            if np.abs(lat.values).max() <= 90 and np.median(np.abs(lat.values)) > 1:
                return {"latitude": lat.header, "longitude": lon.header}
    return {}


def _degrees(profile: Profile) -> list[float]:
    return [min(amount[:2], key=abs) for amount in profile.amounts if amount]


def _looks_like_degrees(profile: Profile) -> bool:
    """Many decimals, and a spread that is small beside the distance from zero."""
    if profile.distinct < 10 or profile.share(r"^-?\d{1,3}[.,]\d{4,}$") < 0.7 or profile.money:
        return False
    low, middle, high = np.quantile(profile.values, [0.1, 0.5, 0.9])
    named = profile.says("x") or profile.says("y")
    nameless = profile.header.startswith("column_") or not profile.header.isascii()
    return abs(middle) <= 180 and high - low < (
        min(3, abs(middle) / 2) if named or nameless else min(0.5, abs(middle) / 20)
    )


def id_rank(header: str) -> int:
    """How plainly a header names the listing's id: 0 if it does not."""
    if not says(header, "id") or any(
        says(header, other) for other in ("host", "other id", "postcode", "counter")
    ):
        return 0
    return 3 if header_key(header) == "id" else 2 if says_only(header, "id") else 1


def is_counter(profile: Profile) -> bool:
    """Row numbers: named so, or whole numbers that leave hardly a gap."""
    if profile.says("counter"):
        return profile.bare and profile.uniqueness > 0.4
    if not profile.whole or profile.given < 0.95 * profile.rows or profile.uniqueness < 0.98:
        return False
    if profile.money or profile.says("physical"):
        return False
    first = profile.header == "column_1" and profile.rows > 2
    return (first or profile.rows >= 20) and float(np.ptp(profile.values)) < 2 * profile.rows


def is_identifier(profile: Profile) -> bool:
    """Codes that name a row instead of describing it."""
    if profile.says("postcode") or profile.money or profile.dated or not profile.given:
        return False
    if profile.says("id") and profile.word_counts < 3:
        return (
            profile.uniqueness > 0.5
            or profile.says("other id")
            or profile.says("host")
            or profile.says("person")
        )
    if profile.uniqueness < 0.9 or profile.given < 10 or profile.says("physical"):
        return False
    if profile.whole:
        lengths = {len(cell.lstrip("0")) for cell in profile.cells}
        return min(lengths) >= 7 and len(lengths) <= 2 and profile.share("00$") < 0.2
    return profile.numeric < 0.5 and profile.share(r"^\S*\d\S*$") >= 0.95 and profile.share(r"[,;|\[]") < 0.5


def find_id(profiles: list[Profile]) -> str | None:
    """The column that names a row. Row numbers serve where there is no other."""

    def rank(profile: Profile) -> tuple[float, ...]:
        if not profile.given or profile.share(r"^https?://|@") > 0.5 or profile.share(PICTURE) > 0.5:
            return (0,)
        named = id_rank(profile.header)
        if named and (profile.uniqueness > 0.5 or named == 3 or (named == 2 and profile.distinct > 20)):
            return (3, profile.given > profile.rows / 2, named)
        if any(profile.says(meaning) for meaning in ("host", "other id", "contact", "person")):
            return (0,)
        return (2,) if is_identifier(profile) else (1,) if is_counter(profile) else (0,)

    best = max(profiles, key=rank, default=None)
    return best.header if best and rank(best)[0] else None


def host_rank(header: str) -> int:
    """2 for a host's id, 1 for a host's name."""
    if not says(header, "host"):
        return 0
    return (
        2
        if says_only(header, "host", "id") and says(header, "id")
        else int(header_key(header) in ("host", "hostname"))
    )


def find_host(profiles: list[Profile]) -> str | None:
    """The column that tells which listings have one host or seller."""
    best = max(
        (one for one in profiles if one.distinct > 2), key=lambda one: host_rank(one.header), default=None
    )
    return best.header if best and host_rank(best.header) else None


def find_photos(profiles: list[Profile]) -> str | None:
    """A column of paths to pictures on this machine."""
    paths = (one for one in profiles if not one.bare and one.share(PICTURE) >= 0.8 and one.share("://") < 0.5)
    return next((one.header for one in paths), None)
