"""Facts, dates and amounts as a client reads them."""

import math
import re
from datetime import date, timedelta
from typing import Any

from homeworth.model.explain.statement import shown
from homeworth.money import money
from homeworth.tables import Schema
from homeworth.tables.hashing import UNNAMED
from homeworth.tables.values.headers import says

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
YEARS = (1500, 2200)


def noun(schema: Schema) -> str:
    """What one of the model's rows is."""
    return "sale" if schema.price_kind == "sale" else "listing"


def is_hashed(cell: Any) -> bool:
    """Whether a cell is a category that the model knows only as a hash."""
    return isinstance(cell, str) and cell.startswith(UNNAMED)


def written(schema: Schema, fact: str, cell: Any) -> str:
    """A fact's value with its unit: `1,180 sq ft`, `1955`, `yes`."""
    spec = next(spec for spec in schema.specs if spec.name == fact)
    if cell is None:
        return "none" if (spec.kind, spec.blanks) == ("category", "spelled") else "not given"
    if spec.kind == "flag":
        return "yes" if cell else "no"
    if spec.kind == "date":
        return written_date(cell)
    if spec.kind == "list":
        return f"{len(cell)} listed"
    if spec.kind != "number":
        return "name not stored" if is_hashed(cell) else shown(cell)
    unit = schema.unit(fact)
    is_year = not unit and YEARS[0] <= cell <= YEARS[1] and not says(fact, "area")
    if unit and unit == schema.currency:
        return money(cell, unit)
    digits = f"{cell:.0f}" if is_year else f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return f"{digits}%" if unit == "%" else f"{digits} {unit}".rstrip()


def written_date(days: float | None) -> str:
    """Such as `3 Mar 2024`, which no country misreads."""
    if days is None or math.isnan(days):
        return ""
    day = date(1970, 1, 1) + timedelta(days=round(days))
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def written_distance(km: float) -> str:
    """To ten metres, or to a tenth of a km."""
    return f"{round(km * 1000, -1):.0f} m" if km < 0.995 else f"{km:,.1f} km"


def in_sentence(label: str) -> str:
    """A fact's readable name without its capital, unless it begins with initials."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def readable(schema: Schema, text: str) -> str:
    """A text of the model's, with readable names and dates in place of headers and ISO dates."""
    text = re.sub(
        r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b",
        lambda day: f"{int(day[3])} {MONTHS[int(day[2]) - 1]} {day[1]}",
        text,
    )
    names = sorted((name for name in schema.facts if name in text), key=len, reverse=True)
    if not names:
        return text

    def label(found: re.Match[str]) -> str:
        opens = text[: found.start()].rstrip()[-1:] in ("", ".")
        return schema.label(found[0]) if opens else in_sentence(schema.label(found[0]))

    return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", label, text)


def step_of(value: float) -> float:
    """The unit to which the adjustments of a home of this value are rounded: 100 for one of 450,000."""
    step = 10.0 ** (math.floor(math.log10(value)) - 3)
    return max(step, 1.0 if value >= 50 else 0.01 if value >= 1 else 0.0)


def to_step(amount: float, step: float) -> float:
    """The nearest multiple, without a float's stray digits or a negative zero."""
    return round(float(amount), -round(math.log10(step))) + 0.0
