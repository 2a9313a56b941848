"""Which column is the price: by its header, its cells, and how it stands to its rivals."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from homeworth.errors import HomeworthError
from homeworth.tables.table import Table
from homeworth.tables.values.headers import says, says_only, without
from homeworth.tables.values.profiles import Profile, side_by_side
from homeworth.tables.values.spelling import header_key

# How plainly a header names the price.
NOT, VAGUE, OTHER_FORM, AMOUNT, PRICE, EARLIER, ASKING, PLAIN, SOLD = range(9)
_PLACES = ("postcode", "address", "latitude", "longitude")


class Choice(NamedTuple):
    """A column, and the evidence for its role."""

    header: str
    why: str


def price_rank(header: str) -> int:
    """How plainly a header names the price."""
    counts = says(header, "count") and not says(header, "amount")
    if counts or says(header, "rate", "id") or (says(header, "date") and not says(header, "price")):
        return NOT
    if not says(header, "price", "amount"):
        return NOT
    if says(header, "opinion", "typical", "other date"):
        return VAGUE
    if not says(header, "price") and not (
        says(header, "sale") and says_only(header, "sale", "amount", "earlier")
    ):
        return AMOUNT if says_only(header, "money", "sale", "period") else VAGUE
    if says(header, "period") or without(header) & {"log", "min", "max", "change", "drop"}:
        return OTHER_FORM
    if says(header, "earlier"):
        return EARLIER if says(header, "sale") and "last" in without(header) else OTHER_FORM
    if says(header, "sale"):
        return SOLD
    if without(header, "price", "money") <= {"total"}:
        return PLAIN
    return ASKING if says(header, "asking") else PRICE


def find_price(profiles: list[Profile], name: str, required: bool) -> Choice | None:
    """The price column where that is plain; else an error that lists the candidates."""
    numbers = [one for one in profiles if _could_be_prices(one)]
    ranks = {one.header: max(price_rank(one.header), price_rank(one.title)) for one in numbers}
    fullest = max((_positive(one) for one in numbers if ranks[one.header] >= PRICE), default=0)
    full = [one for one in numbers if _positive(one) >= 0.1 * fullest]
    top = max((ranks[one.header] for one in full), default=NOT)
    if top >= AMOUNT:
        best = [one for one in full if ranks[one.header] == top]
        if top == ASKING:
            best = [one for one in full if ranks[one.header] == EARLIER and _same_deal(one, best[0])] or best
        keys = [header_key(one.header) for one in best]  # `price` stands beside `lprice`
        best = [one for one in best if all(header_key(one.header) in key for key in keys)] or best
        named = {SOLD: "a sale price", ASKING: "an asking price", AMOUNT: "an amount"}
        why = "the header names " + named.get(top, "a price")
    else:
        likely = [one for one in full if _looks_like_prices(one)]
        best = [one for one in likely if ranks[one.header] and not one.says("opinion")] or likely
        best = best or [one for one in full if ranks[one.header] and _is_some_amount(one)]
        if len(profiles) == 1:
            best = [one for one in numbers if not one.says("id")]
        why = "no header names a price, and these are the amounts of money"
    if len(best := _without_twins(best)) > 1 and len(largest := _largest(best)) == 1:
        best, why = largest, f"{why}; far larger than its rivals"
    if len(best) == 1:
        if total := _total_of(best[0], full):
            return Choice(total.header, f"is {best[0].header} times the area")
        return Choice(best[0].header, why)
    if not required:
        return None
    varied = [one for one in numbers if one.distinct > 2 and not one.says(*_PLACES)]
    varied.sort(key=lambda one: -ranks[one.header])
    if not (candidates := [one.header for one in best or varied]):
        raise HomeworthError("columns.no_price", file=name)
    raise HomeworthError("columns.unclear_price", file=name, names=candidates)


def _could_be_prices(profile: Profile) -> bool:
    flag = profile.rows > 20 and profile.distinct <= 2 and profile.share(r"^[01](\.0)?$") == 1
    return profile.numeric >= 0.3 and not profile.dated and not flag and bool((profile.values > 0).any())


def _positive(profile: Profile) -> float:
    """How many rows have an amount above zero."""
    return profile.given * profile.weigh(amount and amount.dot > 0 for amount in profile.amounts)


def _looks_like_prices(profile: Profile) -> bool:
    """Amounts with a currency, or large and mostly round numbers."""
    if profile.says("id", "postcode", "physical", "rate", "contact"):
        return False
    if profile.weigh(amount and amount.currency for amount in profile.amounts) >= 0.5:
        per_area = profile.weigh(amount and amount.unit.startswith("per ") for amount in profile.amounts)
        return per_area < 0.5 and (not profile.says("money") or profile.says("amount"))
    round_ones = profile.weigh(amount and max(amount[:2]) % 50 == 0 for amount in profile.amounts)
    large = float(np.median(profile.values)) >= 5000
    return (
        profile.bare and profile.distinct > 2 and large and round_ones >= 0.4 and not profile.says("period")
    )


def _is_some_amount(profile: Profile) -> bool:
    """`base_rent`: a sum of money by its header, and not a tax or a score."""
    other = profile.says("opinion", "typical", "count", "other date", "physical")
    return not other and profile.distinct >= 20 and float(np.median(profile.values)) >= 100


def _gaps(columns: Sequence[Profile], powers: Sequence[int]) -> np.ndarray:
    """The log of the product of these columns' powers, on rows where all are positive."""
    values = side_by_side(columns)
    return np.log(values[(values > 0).all(axis=1)]) @ np.array(powers)


def _steady(gaps: np.ndarray, within: float) -> bool:
    return len(gaps) > 0 and bool((np.abs(gaps - np.median(gaps)) <= within).mean() >= 0.9)


def _same_deal(sold: Profile, asked: Profile) -> bool:
    """Whether a `last sold price` is what came of the asking price, and no sale of years ago."""
    gaps = _gaps([sold, asked], [1, -1])
    return len(gaps) > 0 and _positive(sold) >= 0.9 * _positive(asked) and np.median(np.abs(gaps)) < 0.06


def _without_twins(rivals: list[Profile]) -> list[Profile]:
    """Of columns that hold the same prices, in any unit or currency, the fullest and plainest."""
    kept: list[Profile] = []
    for one in sorted(rivals, key=lambda one: (-round(_positive(one)), -one.share(r"^[\d.,]+$"))):
        if not any(_steady(_gaps([one, other], [1, -1]), 0.02) for other in kept[:8]):
            kept.append(one)
    return [one for one in rivals if one in kept]


def _largest(rivals: list[Profile]) -> list[Profile]:
    """Without the fees, the prices of parking spaces and the prices per area among them."""
    sizes = [float(np.median(one.values[one.values > 0])) for one in rivals]
    top = rivals[int(np.argmax(sizes))]
    if _positive(top) < 0.8 * max(map(_positive, rivals)):
        return rivals
    return [one for one, size in zip(rivals, sizes, strict=True) if size > max(sizes) / 5]


def _total_of(price: Profile, numbers: list[Profile]) -> Profile | None:
    """The whole price, where the column called `price` turns out to be a price per area."""
    areas = [one for one in numbers if one.says("area") and not one.money and one.distinct > 5]
    larger = [
        one
        for one in numbers
        if one is not price and one.distinct > 5 and one not in areas and not one.says("opinion")
        if price_rank(one.header) or np.median(one.values) > 5 * np.median(price.values)
    ]
    for total, area in product(sorted(larger, key=lambda one: -price_rank(one.header))[:6], areas[:6]):
        gaps = _gaps([total, price, area], [1, -1, -1])
        if len(gaps) >= 6 and _steady(gaps, 0.02) and not _steady(_gaps([total, price], [1, -1]), 0.1):
            return total
    return None


def check_alike(prices: list[tuple[Table, str, bool]]) -> None:
    """Refuse to pool sales with another table's assessments or asking prices.

    Each entry has a table, its price's header, and whether it has dates.
    """
    first, leader, dated = max(prices, key=lambda entry: (price_rank(entry[1]), entry[2]))
    for table, header, has_dates in prices:
        if header_key(header) == header_key(leader) or price_rank(leader) < AMOUNT:
            continue
        beside = header_key(header) in map(header_key, first.cells.columns)
        vague = price_rank(header) < PRICE and dated and not has_dates
        if beside or vague or says(header, "opinion"):
            raise HomeworthError(
                "columns.other_prices", other=table.name, column=header, file=first.name, price=leader
            )
