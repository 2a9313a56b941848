"""A schema as plain data, and the checks on data that may come from a stranger's model file."""

import math
import re
from dataclasses import fields
from typing import Any, Literal, get_args

from homeworth.tables.places.layout import Places
from homeworth.tables.places.parcels import Numbering
from homeworth.tables.places.towns import Scope, Towns
from homeworth.tables.rows import FactKind
from homeworth.tables.values.facts import Part

PriceKind = Literal["sale", "asking", "nightly"]


def plain(value: Any) -> Any:
    """Nested data with lists for its tuples."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def _text(value: Any) -> bool:
    return isinstance(value, str) and (value.isascii() or not re.search("[\ud800-\udfff]", value))


def _texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_text, value))


def _text_pairs(value: Any) -> bool:
    return isinstance(value, dict) and _texts([*value, *value.values()])


def _numbers(value: Any, *sizes: int) -> bool:
    sized = isinstance(value, list) and len(value) in sizes
    return sized and all(type(one) in (int, float) and abs(one) < math.inf for one in value)


def _flag(value: Any) -> bool:
    return isinstance(value, bool)


FACT_CHECKS: dict[str, Any] = {
    "kind": lambda value: value in get_args(FactKind),
    "part": lambda value: value in get_args(Part),
    "blanks": lambda value: value in ("none", "spelled", "empty"),
    "mark": lambda value: value in (".", ","),
    "money": _flag,
    "whole": _flag,
    "span": lambda value: _numbers(value, 0, 2) and all(0 < one < 1e308 for one in value),
    "dayfirst": lambda value: value is None or _flag(value),
    "levels": _texts,
    "hashes": _texts,
    "asked": _flag,
    "digits": lambda value: (
        _numbers(value, 0, 2)
        and value == sorted(value)
        and all(type(one) is int and 0 < one < 20 for one in value)
    ),
    "width": lambda value: type(value) is int and 0 <= value < 20,
}
SCHEMA_CHECKS: dict[str, Any] = dict.fromkeys(("headers", "private", "markets"), _texts) | {
    "roles": _text_pairs,
    "labels": _text_pairs,
    "scope": _text_pairs,
    "unit_columns": _text_pairs,
    "shown_units": _text_pairs,
    "places": lambda value: isinstance(value, dict),
    "specs": lambda value: isinstance(value, list),
    "price": lambda value: isinstance(value, dict),
    "price_kind": lambda value: value in get_args(PriceKind),
    "has_header": _flag,
    "shows_ids": _flag,
    "dayfirst": FACT_CHECKS["dayfirst"],
    "grid": lambda value: _numbers(value, 0, 3) and all(abs(one) < 1e12 for one in value),
}


def checked(data: Any, kind: type, checks: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a dataclass. A field without a check of its own must be text.

    A field with a default may be absent, as it is in a file from before the field.
    """
    if not isinstance(data, dict) or not data.keys() <= {one.name for one in fields(kind)}:
        raise ValueError("fields")
    for name, value in data.items():
        if not checks.get(name, _text)(value):
            raise ValueError(name)
    return {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}


def _length(value: Any) -> bool:
    return type(value) is int and 0 <= value <= 40


def stored_places(data: Any) -> Places:
    """What a schema learned about addresses and parcel numbers."""
    nested = dict.fromkeys(("towns", "numbering"), lambda value: isinstance(value, dict))
    flags = dict.fromkeys(("hyphened", "numbered_streets"), _flag)
    values = checked(data, Places, {"parts": _text_pairs, "added": _texts, **flags, **nested})
    towns = {"scope": lambda value: value in get_args(Scope), "streets": _text_pairs}
    lengths = {
        "widths": lambda value: isinstance(value, list) and len(value) <= 8 and all(map(_length, value)),
        "sheet": _length,
        "block": _length,
    }
    values["towns"] = Towns(**checked(values.get("towns", {}), Towns, towns))
    values["numbering"] = Numbering(**checked(values.get("numbering", {}), Numbering, lengths))
    return Places(**values)
