"""A roll's summary in sentences, for the terminal and the page alike."""

from typing import Any

from homeworth.money import money
from homeworth.report import assessment_words
from homeworth.report.words import compact, ratio_figure


def headline(roll: dict[str, Any]) -> str:
    """The total, and how it has changed."""
    count = f"{roll['valued']:,} parcel{'s are' if roll['valued'] != 1 else ' is'}"
    said = f"{count} valued at {compact(roll['total'], roll['currency'])} as of {roll['as_of']}."
    if roll["change"] is None:
        return said
    side = "above" if roll["change"] >= 0 else "below"
    return f"{said} That is {abs(roll['change']):.1%} {side} the previous roll, for the same parcels."


def tally(counts: dict[str, int]) -> str:
    """Such as `large change (12); odd facts (3)`."""
    return "; ".join(f"{name} ({count:,})" for name, count in counts.items() if count)


def split(roll: dict[str, Any]) -> str:
    """How land was told from building."""
    made = roll["split"]
    if made is None:
        return "Land and building are not told apart, for want of sales with a lot size and a floor area."
    if made["method"] == "allocation":
        return f"Land is {100 * made['share']:g}% of each built parcel's value, as was asked."
    said = (
        f"Land is what {made['built_sales']:,} sales of built parcels imply for a lot of that size and "
        f"place; a lot twice as large is worth {2 ** made['taper'] - 1:.0%} more."
    )
    if not made["vacant_sales"]:
        return f"{said} There are no sales of vacant land to check its level against."
    factor = made["vacant_factor"]
    if abs(factor - 1) < 0.005:
        return f"{said} {made['vacant_sales']:,} sales of vacant land left its level as it was."
    return (
        f"{said} {made['vacant_sales']:,} sales of vacant land then {'raised' if factor > 1 else 'lowered'} "
        f"its level by {abs(factor - 1):.0%}."
    )


def held_out(roll: dict[str, Any]) -> str:
    """The figures of sales that the model had not seen."""
    blind = roll["held_out"]
    if blind is None or blind["cod"] is None:
        return ""
    return (
        f"On {blind['rows']:,} {blind['method']}, of built parcels and untrimmed, "
        "the model had a median ratio of "
        f"{ratio_figure('median_ratio', blind['median_ratio'])} and a COD of "
        f"{ratio_figure('cod', blind['cod'])}; guessing the median price had a COD of "
        f"{ratio_figure('cod', blind['baseline']['cod'])}."
    )


def method(roll: dict[str, Any]) -> list[str]:
    """How the values were made."""
    later = f", {roll['later_sales']:,} of them after the valuation date" if roll["later_sales"] else ""
    return [
        f"The model learned from {roll['sales']:,} sales{later}. Each parcel is valued as if it had never "
        "sold, and no previous value moves a new one.",
        f"Values are rounded to {money(roll['rounded_to'], roll['currency'], roll['median'] or 1000)}. "
        f"Each has a range that should hold {100 * roll['level']:g}% of sale prices.",
        split(roll),
        *roll["notes"],
    ]


def findings(roll: dict[str, Any]) -> list[str]:
    """What the terminal and a notebook say of a roll."""
    said = [headline(roll), roll["split"] and split(roll)]
    if roll["not_valued"]:
        said.append(f"Without a value: {tally(roll['not_valued'])}.")
    if roll["to_review"]:
        said.append(f"To review: {roll['to_review']:,} parcels, for {tally(roll['checks'])}.")
    if study := roll["ratios"]:
        said.append(
            f"Against {study['rows']:,} sales near that date, which the model learned from, and with "
            f"extreme ratios trimmed, the median ratio is "
            f"{study['median_ratio']:.3f} and the COD {study['cod']:.1f}. " + assessment_words.headline(study)
        )
    return [sentence for sentence in (*said, held_out(roll)) if sentence]
