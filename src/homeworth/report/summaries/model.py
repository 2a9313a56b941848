"""A model at a glance."""

from typing import Any

from homeworth.report.summaries.figures import figure_lines
from homeworth.report.summaries.reading import reading_lines
from homeworth.report.views import Lines


def model_lines(reading: dict[str, Any], figures: dict[str, Any] | None) -> Lines:
    """What a fit used and set aside, and how well it does on rows that it had not seen."""
    if reading:
        yield from reading_lines(reading, brief=True)
    if counts := reading.get("photos"):
        yield (
            f"Photos: {counts['photos']:,} for {counts['rows_with']:,} rows; "
            f"{counts['rows_without']:,} rows have none; "
            f"{counts['broken']:,} broken, {counts['placeholders']:,} placeholders and "
            f"{counts.get('graphics', 0):,} plans, maps, logos or screenshots passed over."
        )
    yield ""
    if figures:
        yield from figure_lines(figures)
    else:
        yield "No local row had both facts and a price, so no error is measured. `evaluate` can, later."
