"""What the user may say about how tables are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from homeworth.errors import HomeworthError
from homeworth.tables.joining.request import Joins
from homeworth.tables.overrides.entries import Columns, ColumnsFile, load_columns
from homeworth.tables.table import listed

# One condition, several, or a dict such as `{"type": ["flat", "house"], "beds": ">=3"}`.
Where: TypeAlias = str | Sequence[str] | Mapping[Any, Any]

NO_PRICE = "no price"
NOT_WANTED = "not in --where"
NO_MARKET = "no market"
OTHER_CURRENCY = "other currency"
TOTAL = "total row"
RENT = "rent"
TOKEN = "token price"
REPEAT = "repeat"
PACKAGE = "package"
UNDATED = "undated"
STRAY_DATE = "stray date"
NOT_MARKET = "non-market sale"
PLACEHOLDER = "placeholder price"
UNBUILT = "unbuilt"
KEEPABLE = (RENT, TOKEN, REPEAT, PACKAGE, UNDATED, TOTAL, STRAY_DATE, NOT_MARKET, PLACEHOLDER, UNBUILT)


@dataclass(frozen=True)
class ReadOptions:
    """Columns are headers in any spelling, or positions from 1. What is None is worked out from the table."""

    price: str | None = None
    date: str | None = None
    id: str | None = None
    label: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()  # always facts, under their own headers
    keep: Sequence[str] = ()  # kinds of rows not to set aside, or `all`
    where: Where | None = ()
    market: str | None = None  # a column, or `file`
    sheet: str | None = None
    encoding: str | None = None
    join: Joins | None = None
    columns: Columns | None = None
    dayfirst: bool | None = None
    price_required: bool = True

    def __post_init__(self) -> None:
        for name in ("ignore", "use", "keep"):
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str | int) else tuple(given))
        object.__setattr__(self, "keep", tuple(kind for word in self.keep for kind in _kinds(word)))

    @cached_property
    def said(self) -> ColumnsFile:
        """What `columns` holds."""
        return load_columns(self.columns)


def _kinds(word: str) -> tuple[str, ...]:
    wanted = str(word).lower().replace("-", " ").replace("_", " ").strip().removesuffix("s")
    found = tuple(
        kind
        for kind in KEEPABLE
        if wanted in ("all", *(name.replace("-", " ") for name in (kind, kind.split()[0])))
    )
    if not found:
        kinds = listed([*(kind.split()[0] for kind in KEEPABLE), "all"], "or")
        raise HomeworthError(f"--keep takes {kinds}, not {word!r}.")
    return found
