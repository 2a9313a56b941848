"""Dataclasses to plain data and back. Reading follows the declared types, so a file chooses no class."""

import dataclasses
import io
import math
import types
import typing
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from homeworth.model.engine import Engine
from homeworth.model.trees import Booster

MOST_CELLS = 200_000_000


def _engines() -> dict[str, type]:
    from homeworth.model.adapted import Adapted
    from homeworth.model.automatic import Automatic
    from homeworth.model.stated import Stated

    return {"automatic": Automatic, "adapted": Adapted, "stated": Stated}


def _fields(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}


def _unwrapped(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """The class and its arguments, looking through `| None` and aliases."""
    while True:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if hasattr(origin, "__value__"):
            hint = origin.__value__
        elif origin in (typing.Union, types.UnionType):
            [hint] = [each for each in arguments if each is not types.NoneType]
        else:
            return origin, arguments


@dataclasses.dataclass
class Codec:
    """Arrays, trees and frames are put aside, and the plain data names them."""

    arrays: dict[str, Any] = dataclasses.field(default_factory=dict)
    files: dict[str, bytes] = dataclasses.field(default_factory=dict)

    def encode(self, value: Any, hint: Any, path: str) -> Any:
        """`path` names the place of the value, and of whatever is put aside for it."""
        if value is None or hint is Any:
            return value
        kind, arguments = _unwrapped(hint)
        if kind is Engine:
            name = next(name for name, engine in _engines().items() if isinstance(value, engine))
            return {"kind": name, "fields": self.encode(value, type(value), path)}
        if kind is np.ndarray:
            self.arrays[path] = np.ascontiguousarray(value)
            return path
        if kind is csr_array:
            parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
            return {
                "shape": [int(size) for size in value.shape],
                **self.encode(parts, dict[str, np.ndarray], path),
            }
        if kind is Booster:
            return self._put(f"{path}.txt", value.text.encode())
        if kind is pl.DataFrame:
            value.write_parquet(buffer := io.BytesIO())
            return self._put(f"{path}.parquet", buffer.getvalue())
        if hasattr(kind, "to_json"):
            return value.to_json()
        if dataclasses.is_dataclass(kind):
            return {
                name: self.encode(getattr(value, name), of, f"{path}.{name}")
                for name, of in _fields(type(value)).items()
            }
        if kind is list and arguments == (str,):
            return value
        if kind in (list, tuple):
            return [self.encode(item, arguments[0], f"{path}.{at}") for at, item in enumerate(value)]
        if kind is dict:
            return {
                key: self.encode(item, arguments[1], f"{path}.{at}")
                for at, (key, item) in enumerate(value.items())
            }
        if kind is float:
            return float(value) if math.isfinite(value) else str(float(value))
        return value if kind is typing.Literal else kind(value)

    def decode(self, data: Any, hint: Any) -> Any:
        """Data of the wrong shape raises one of the built-in errors."""
        if hint is Any or (data is None and types.NoneType in typing.get_args(hint)):
            return data
        kind, arguments = _unwrapped(hint)
        if kind is Engine:
            return self.decode(data["fields"], _engines()[data["kind"]])
        if kind is np.ndarray:
            return self.arrays[data]
        if kind is csr_array:
            matrix = csr_array(
                tuple(self.arrays[data[part]] for part in ("data", "indices", "indptr")), tuple(data["shape"])
            )
            matrix.check_format()
            return matrix
        if kind is Booster:
            return Booster(self.files[data].decode())
        if kind is pl.DataFrame:
            frame = pl.scan_parquet(io.BytesIO(self.files[data]))
            if frame.select(pl.len()).collect().item() * len(frame.collect_schema()) > MOST_CELLS:
                raise ValueError("a table is too large")
            return frame.collect()
        if hasattr(kind, "from_json"):
            return kind.from_json(data)
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            return kind(**{name: self.decode(data[name], of) for name, of in _fields(kind).items()})
        if kind in (list, tuple) and isinstance(data, list):
            plain = arguments == (str,) and all(isinstance(item, str) for item in data)
            return data if plain else kind(self.decode(item, arguments[0]) for item in data)
        if kind is dict:
            return {key: self.decode(item, arguments[1]) for key, item in data.items()}
        if kind is float:
            return float(data)
        if data in arguments if kind is typing.Literal else isinstance(data, kind):
            return data
        raise TypeError(f"expected {hint}")

    def _put(self, name: str, content: bytes) -> str:
        self.files[name] = content
        return name
