"""Which columns hold the id, the place, the host and the photos."""

from itertools import pairwise

import numpy as np
import polars as pl

from homeworth.tables.values.headers import says, says_only, without
from homeworth.tables.values.profiles import Profile
from homeworth.tables.values.spelling import header_key, plain_code

Roles = dict[str, str]  # role: header

PICTURE = r"(?i)\.(?:jpe?g|png|webp|heic|heif|avif|gif|bmp|tiff?)\b"
POINT = r"(?i)^(point ?)?[(\[]? ?(-?\d{1,3}\.\d{3,})(?:, ?|; ?| )(-?\d{1,3}\.\d{3,}) ?[)\]]?$"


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
    named = profile.says("x", "y")
    nameless = profile.header.startswith("column_") or not profile.header.isascii()
    return abs(middle) <= 180 and high - low < (
        min(3, abs(middle) / 2) if named or nameless else min(0.5, abs(middle) / 20)
    )


def id_rank(header: str) -> int:
    """How plainly a header names the listing's id: 0 if it does not."""
    if not says(header, "id") or says(header, "host", "other id", "postcode", "counter"):
        return 0
    return 3 if header_key(header) == "id" else 2 if says_only(header, "id") else 1


def is_counter(profile: Profile) -> bool:
    """Row or page numbers: whole numbers that leave hardly a gap, or that count up along the file."""
    if not profile.whole or profile.given < 0.95 * profile.rows:
        return profile.says("counter") and profile.bare and profile.uniqueness > 0.4
    dense = float(np.ptp(profile.values)) < 2 * profile.distinct
    if profile.says("counter"):
        return profile.uniqueness > 0.4 or (
            dense and (profile.distinct > 12 or "page" in without(profile.header))
        )
    if profile.header == "column_1" and dense and profile.distinct > 20 and _counts_up(profile):
        return True  # an index that starts again
    if profile.money or profile.says("physical"):
        return False
    if profile.uniqueness < 0.98:
        return dense and not profile.says("code") and _counts_pages(profile)
    first = profile.header == "column_1" and profile.rows > 2
    return (first or profile.rows >= 20) and float(np.ptp(profile.values)) < 2 * profile.rows


def _counts_up(profile: Profile) -> bool:
    """From 0 or 1, with about as many rows at each of the first numbers."""
    counts = profile.text.value_counts(name="rows")["rows"].to_numpy()
    return bool(profile.values.min() <= 1 and counts.max() <= 3 * np.median(counts))


def _counts_pages(profile: Profile) -> bool:
    """From 0 or 1 up along the file, with as many rows on nearly every page."""
    if profile.distinct < 5 or profile.values.min() > 1 or profile.rows < 5 * profile.distinct:
        return False
    runs = profile.text.cast(pl.Float64, strict=False).rle().struct.unnest()
    lengths, steps = runs["len"].to_numpy(), np.diff(runs["value"].to_numpy())
    usual = np.median(lengths)
    return bool(usual >= 5 and (lengths == usual).mean() >= 0.75 and (steps == 1).mean() >= 0.9)


def is_identifier(profile: Profile) -> bool:
    """Codes that name a row instead of describing it."""
    if profile.says("postcode") or profile.money or profile.dated or not profile.given:
        return False
    if profile.says("id") and profile.word_counts < 3:
        return profile.uniqueness > 0.5 or profile.says("other id", "host", "person")
    if profile.uniqueness < 0.9 or profile.given < 10 or profile.says("physical"):
        return False
    if profile.whole:
        codes = [plain_code(cell) for cell in profile.cells]
        lengths = set(map(len, codes))
        rounded = profile.weigh(code[-2:] == "00" for code in codes)
        return min(lengths) >= 7 and len(lengths) <= 2 and rounded < 0.2
    return profile.numeric < 0.5 and profile.share(r"^\S*\d\S*$") >= 0.95 and profile.share(r"[,;|\[]") < 0.5


def find_id(profiles: list[Profile]) -> str | None:
    """The column that names a row. Row numbers serve where there is no other."""

    def rank(profile: Profile) -> tuple[float, ...]:
        if not profile.given or profile.share(r"^https?://|@") > 0.5 or profile.share(PICTURE) > 0.5:
            return (0,)
        named = id_rank(profile.header)
        if named and (profile.uniqueness > 0.5 or named == 3 or (named == 2 and profile.distinct > 20)):
            # A parcel's number links its sales, which the number of a sale or a record cannot.
            mostly_filled = profile.given > profile.rows / 2
            return 3, mostly_filled, not profile.says("sale"), named, not is_counter(profile)
        if profile.says("host", "other id", "contact", "person"):
            return (0,)
        if is_identifier(profile):
            return (2,)
        return (1,) if is_counter(profile) and profile.uniqueness >= 0.98 else (0,)

    best = max(profiles, key=rank, default=None)
    return best.header if best and rank(best)[0] else None


def id_evidence(profile: Profile) -> str:
    """Why `find_id` chose this column."""
    named = "the header names an id" if id_rank(profile.header) else "holds codes or row numbers"
    return f"{named}, and {profile.uniqueness:.0%} of them differ"


def host_rank(header: str) -> int:
    """2 for a host's id, 1 for a host's name."""
    if not says(header, "host"):
        return 0
    if says_only(header, "host", "id") and says(header, "id"):
        return 2
    return int(header_key(header) in ("host", "hostname"))


def find_host(profiles: list[Profile]) -> str | None:
    """The column that tells which listings have one host or seller."""
    best = max((one.header for one in profiles if one.distinct > 2), key=host_rank, default=None)
    return best if best and host_rank(best) else None


def find_photos(profiles: list[Profile]) -> str | None:
    """A column of paths to pictures on this machine."""
    paths = (one for one in profiles if not one.bare and one.share(PICTURE) >= 0.8 and one.share("://") < 0.5)
    return next((one.header for one in paths), None)
