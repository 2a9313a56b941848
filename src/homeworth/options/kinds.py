"""The kinds of value that options take: as Python types, and as they are typed or sent as JSON."""

import datetime
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from homeworth.errors import HomeworthError
from homeworth.files import PathLike

if TYPE_CHECKING:
    from homeworth.api.model import Model
    from homeworth.photos import PhotoSettings


@dataclass(frozen=True)
class Kind:
    """`name` is for the Python reference. A value that is none of `accepts` is refused; without `accepts`,
    it is judged where it is read."""

    name: str
    typed: Any  # on the command line and in JSON
    metavar: str | None = None
    accepts: tuple[type, ...] = ()
    parser: Callable[[str], Any] | None = None  # of the command line's text


def share(typed: str | float) -> float:
    """`0.9`, `0,9` or `90%`."""
    text = str(typed).strip().replace(",", ".")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise HomeworthError("calls.no_share", text=typed) from None


Where: TypeAlias = str | Sequence[str] | Mapping[Any, Any]
PhotoInput: TypeAlias = PathLike | Sequence[Sequence[PathLike]]  # a folder, or the files of each row
Names: TypeAlias = str | int | Sequence[str | int] | None  # one, or several
Frame: TypeAlias = Any  # of pandas where pandas was given, and otherwise of polars

_WHOLE, _REAL = (numbers.Integral,), (numbers.Real,)
_TABLE = "a path, a pandas or polars frame, or a list of dicts"

Flag = Annotated[bool, Kind("bool", bool, accepts=_WHOLE)]
Choice = Annotated[bool | None, Kind("bool", bool, accepts=_WHOLE)]
Count = Annotated[int, Kind("int", int, "N", _WHOLE)]
MaybeCount = Annotated[int | None, Kind("int", int, "N", _WHOLE)]
Number = Annotated[float, Kind("float", float, "NUMBER", _REAL)]
MaybeNumber = Annotated[float | None, Kind("float", float, "NUMBER", _REAL)]
Numbers = Annotated[Sequence[float] | None, Kind("list of numbers", list[float], "AMOUNT")]
Quartiles = Annotated[
    Sequence[float] | None, Kind("three numbers", tuple[float, float, float], "LOW MEDIAN HIGH")
]
Share = Annotated[float, Kind("float", float, "SHARE", _REAL, share)]
MaybeShare = Annotated[float | None, Kind("float", float, "SHARE", _REAL, share)]
Text = Annotated[str, Kind("str", str, "TEXT", (str,))]
Name = Annotated[str | None, Kind("str", str, "NAME", (str,))]
NameList = Annotated[str | Sequence[str] | None, Kind("str or list of str", list[str], "NAME")]
Day = Annotated[str | datetime.date | None, Kind("str or date", str, "DATE")]

Column = Annotated[str | int | None, Kind("header, or position from 1", str, "COL", (str, *_WHOLE))]
Columns = Annotated[Names, Kind("column or list of columns", list[str], "COL")]
Facts = Annotated[str | Sequence[str] | None, Kind("str or list of str", list[str], "COL")]
Id = Annotated[str | int | None, Kind("str or int", str, "ID", (str, *_WHOLE))]
Ids = Annotated[Names, Kind("str, int or list of them", list[str], "ID")]
Conditions = Annotated[
    Where | None, Kind('str, list of str, or dict such as `{"beds": ">=3"}`', list[str], "COL=VALUE")
]
Changes = Annotated[
    Mapping[str, Any] | Sequence[str] | None, Kind('dict such as `{"bathrooms": 3}`', list[str], "COL=VALUE")
]

File = Annotated[PathLike | None, Kind("path", Path, "FILE")]
Folder = Annotated[PathLike | None, Kind("path", Path, "DIR")]
Folders = Annotated[PathLike | Sequence[PathLike] | None, Kind("path or list of paths", list[Path], "DIR")]
Photos = Annotated[PhotoInput | None, Kind("path, or a list of files for each row", Path, "DIR")]
Table = Annotated[Any, Kind(_TABLE, Path, "TABLE")]
Tables = Annotated[Any, Kind(f"{_TABLE}; or a list of those", list[Path], "TABLE")]
Joins = Annotated[Any, Kind('table, `"FILE:KEY"`, or a list of those', list[str], "FILE[:KEY]")]
ColumnsFile = Annotated[Any, Kind("path, or the file's content as a dict", Path, "FILE")]
Encoder = Annotated["str | PhotoSettings | None", Kind("str or PhotoSettings", str, "NAME")]
FittedModel = Annotated["Model", Kind("Model", Path, "MODEL")]


def as_list(names: Names) -> list[str]:
    """A single value stands for a list of one, and a number for its digits."""
    return [] if names is None else [str(names)] if isinstance(names, str | int) else list(map(str, names))
