"""An uploaded table on its way to a fit: how it is read, and what the user has corrected."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from homeworth.api.inspecting import inspect
from homeworth.errors import HomeworthError
from homeworth.tables import Table
from homeworth.tables.options import KEEPABLE
from homeworth.tables.values.cells import as_text
from homeworth.web.intake.notices import gathering
from homeworth.web.intake.refusals import Refusal, blaming, refusal_of, renamed
from homeworth.web.intake.uploads import SavedTable

# What a column may be told to be. Each is an option of `fit`.
ROLES = {
    "price": "Price",
    "date": "Date",
    "id": "Id",
    "label": "Name",
    "market": "Market",
    "use": "Fact",
    "ignore": "Leave out",
}
DAY_ORDERS = {"day": True, "month": False}
_EXAMPLES = 3


@dataclass(eq=False)
class Draft:
    """`typed` is the page's form as it was last sent, which is how a reload loses nothing."""

    folder: "TemporaryDirectory[str]"
    table: SavedTable
    photos: Path | None
    demo: str = ""
    typed: dict[str, str] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)  # some cells of each column
    options: dict[str, Any] = field(default_factory=dict)  # for `inspect` and `fit`
    reading: dict[str, Any] | None = None
    notices: list[str] = field(default_factory=list)
    refusal: Refusal | None = None
    touched: float = 0.0
    _read: tuple[str | None, Table] | None = None

    @property
    def names(self) -> dict[str, str]:
        """What the user calls the things that a message may name."""
        return self.table.names | ({str(self.photos): "the upload"} if self.photos else {})

    def revise(self, typed: Mapping[str, str]) -> None:
        """Read the table as the form says. What goes wrong is kept in `refusal`, for the user to correct."""
        sheet, self.touched = typed.get("sheet") or None, time.monotonic()
        if self._read and self._read[0] != sheet:  # another sheet has other columns
            typed = {name: text for name, text in typed.items() if not name.startswith("role.")}
        self.typed = dict(typed)
        try:
            with gathering() as notices:
                table = self._table(sheet)
                options = self._options(table)
                if options != self.options or self.reading is None:
                    self.reading, self.options = inspect(table, **options), options
            self.notices = [renamed(notice, self.names) for notice in notices] or self.notices
            self.refusal = None
        except HomeworthError as error:
            self.reading, self.refusal = None, refusal_of(error)

    def _table(self, sheet: str | None) -> Table:
        if self._read is None or self._read[0] != sheet:
            table = self.table.read(sheet)
            self._read, self.notices = (sheet, table), []
            self.examples = {
                column.name: [cell for cell in as_text(column).unique(maintain_order=True) if cell][
                    :_EXAMPLES
                ]
                for column in table.cells.head(100).iter_columns()
            }
        return self._read[1]

    def _options(self, table: Table) -> dict[str, Any]:
        typed = self.typed
        options: dict[str, Any] = {"use": [], "ignore": [], "where": []}
        for position, header in enumerate(table.cells.columns):
            role = typed.get(name := f"role.{position}", "")
            if role in ("use", "ignore"):
                options[role].append(header)
            elif role in options or (role and role not in ROLES):
                taken = f"{options[role]} is already the {ROLES[role]}." if role in ROLES else ""
                raise Refusal(f"{taken} Choose another use for one of them.".lstrip(), name)
            elif role:
                options[role] = header
        if where := typed.get("where"):
            with blaming("where"):
                if "=" not in where:
                    raise Refusal("Write a column, = or !=, and a value, such as type=House.")
                table.find(where.partition("=")[0].removesuffix("!").strip())
            options["where"] = [where]
        return options | {
            "keep": [kind for kind in KEEPABLE if typed.get(f"keep.{kind}")],
            "sheet": typed.get("sheet") or None,
            "dayfirst": DAY_ORDERS.get(typed.get("order", "")),
        }
