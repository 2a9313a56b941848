"""What could be changed in a home, by its likely worth."""

from collections import Counter
from typing import Any

from homeworth.report.summaries.statement import estimate_lines
from homeworth.report.valuation_words import about
from homeworth.report.views import Grid, Lines


def improvement_lines(found: dict[str, Any]) -> Lines:
    yield from estimate_lines(found)
    yield ""
    if found["changes"]:
        rows = [
            (
                each["name"],
                about(each["amount"], found, signed=True),
                " to ".join(about(each[end], found, signed=True) for end in ("low", "high")),
                f"{each['rows']:,}",
            )
            for each in found["changes"]
        ]
        shown_by = "Sales with it" if found["price_kind"] == "sale" else "Listings with it"
        yield Grid(["Change", "Likely worth", f"{100 * found['level']:g}% interval", shown_by], rows, " rrr")
        yield f"\n{found['caveat']}"
    else:
        yield "No change that this home could make goes clearly with a higher price."
    for why, count in Counter(each["why"] for each in found["left_out"]).items():
        names = [each["name"] for each in found["left_out"] if each["why"] == why][:4]
        yield f"Left out, as it {why}: {'; '.join(names)}" + f"; and {count - 4} more" * (count > 4) + "."
    if found["not_given"]:
        yield f"To have more ranked, give: {', '.join(each['fact'] for each in found['not_given'][:8])}."
    yield from found["notes"]
