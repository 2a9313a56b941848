"""A model as plain data: what the archive packs, the migrations rewrite and the codec reads."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

MOST_CELLS = 200_000_000

Record = dict[str, Any]


@dataclass
class Document:
    """`model` is JSON. Where it needs an array, a text or a table, it has that part's name."""

    model: Record = field(default_factory=dict)
    arrays: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def put_array(self, name: str, array: Any) -> str:
        """Keep an array, and return its name."""
        self.arrays[name] = np.ascontiguousarray(array)
        return name

    def put_text(self, name: str, text: str) -> str:
        """Keep a long text, and return its name."""
        self.files[f"{name}.txt"] = text.encode()
        return f"{name}.txt"

    def put_table(self, name: str, table: pl.DataFrame) -> str:
        """Keep a table, and return its name."""
        table.write_parquet(buffer := io.BytesIO())
        self.files[f"{name}.parquet"] = buffer.getvalue()
        return f"{name}.parquet"

    def table(self, name: str) -> pl.DataFrame:
        """A table that was kept. Its size is checked before it is unpacked."""
        frame = pl.scan_parquet(io.BytesIO(self.files[name]))
        if frame.select(pl.len()).collect().item() * len(frame.collect_schema()) > MOST_CELLS:
            raise ValueError("a table is too large")
        return frame.collect()
