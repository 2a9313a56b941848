"""What the API takes and gives."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, StrictStr

from homeworth.web import limits

Cell = StrictStr | StrictInt | StrictFloat | StrictBool | list[StrictStr] | None
Level = Annotated[float, Field(gt=0, lt=1, description="The share of prices that a range should hold.")]
Name = Annotated[str, Field(max_length=500, coerce_numbers_to_str=True)]
Names = Annotated[list[Name], Field(max_length=50)]
Price = Annotated[
    str | None, Field(max_length=500, description="The column of prices, if it has another name.")
]


class PredictCall(BaseModel):
    """Rows to price."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rows: list[dict[str, Cell]] | None = Field(
        None,
        max_length=limits.JSON_ROWS,
        description="An object for each row. A value is a number, or text as typed in the training file.",
    )
    level: Level = 0.8
    as_of: str | None = Field(None, max_length=60, description="Price as of this date, such as 2025-06-30.")
    market: str | None = Field(
        None, max_length=500, description="Which of the model's markets the rows are in."
    )
    dayfirst: bool | None = Field(None, description="How to read 01/02/2024, where the rows cannot tell.")
    sheet: str | None = Field(None, max_length=500, description="The sheet of an uploaded workbook.")
    encoding: str | None = Field(None, max_length=60, description="Of an uploaded text file, such as cp1252.")
    folder: bool = Field(
        True, description="Whether to look for the rows' photos in the server's photo folder."
    )


class HomeCall(PredictCall):
    """One home: a row, a home that the model holds, or a few facts in `set`."""

    row: int | None = Field(
        None,
        ge=1,
        le=limits.TABLE_ROWS,
        description="Which of the rows, counted from 1. The first, by default.",
    )
    find: Name | None = Field(
        None, description="The home's id or address: among the rows or, without any, the model's own sales."
    )
    set: dict[str, Cell] | None = Field(
        None,
        max_length=limits.FIELDS,
        description="Facts to change, for `what_if` to give the difference; without rows, the whole home.",
    )


class ExplainCall(HomeCall):
    """A home to explain. The choice of comparables moves `indicated`, and never the estimate."""

    comparables: int = Field(5, ge=0, le=50, description="How many comparables to give.")
    include: Names = Field([], description="Sales to take as comparables, by id or label.")
    exclude: Names = Field([], description="Sales not to take.")
    within: float | None = Field(None, gt=0, description="Only comparables within so many km.")
    since: str | None = Field(None, max_length=60, description="Only comparables from this date on.")
    same: Names = Field([], description="Columns in which a comparable must equal the home.")
    price: Price = None


class ImproveCall(HomeCall):
    """A home whose possible changes are to be ranked. `level` is also that of their intervals."""

    level: Level = 0.9
    change: Names = Field([], description="Further facts that could be changed, such as the floor area.")


class DealsCall(PredictCall):
    """Rows whose prices are to be judged."""

    level: Level = 0.9
    price: Price = None


class Answer(BaseModel):
    """Nulls where `note` says why there is no price. Several markets add `z_score` and `percentile`."""

    model_config = ConfigDict(extra="allow")

    estimate: float | None
    low: float | None
    high: float | None
    note: str


class Deal(Answer):
    """`table_row` is the row's place in the request, from 1."""

    table_row: int
    gap: float | None = Field(description="price / estimate - 1")
    verdict: Literal["under", "fair", "over", "check"] | None
    reasons: str


class Predictions(BaseModel):
    """An answer for each row, in order."""

    rows: list[Answer]
    notices: list[str] = Field(description="What the command line says beside its result.")


class Deals(BaseModel):
    """Best deal first."""

    rows: list[Deal]
    summary: dict[str, Any]
    notices: list[str]


class Line(BaseModel):
    """One line of a statement, or one adjustment of a comparable."""

    model_config = ConfigDict(extra="allow")

    label: str
    amount: float
    fact: str | None


class Comparable(BaseModel):
    """A sale like the home. `price` plus the adjustments is `adjusted_price`."""

    model_config = ConfigDict(extra="allow")

    id: str
    price: float
    date: str | None
    adjustments: list[Line]
    adjusted_price: float
    net: float = Field(description="The adjustments' sum, as a share of the price.")
    gross: float = Field(description="The same without their signs.")
    weight: float = Field(description="The weights add up to 1.")


class Statement(Answer):
    """As `homeworth explain --json` gives it. `base` plus the amounts is `estimate`."""

    base: float
    lines: list[Line]
    comparables: list[Comparable]
    indicated: float | None = Field(description="The weighted mean of the adjusted prices.")
    what_if: dict[str, Any] | None = Field(description="With `set`: `changes`, `before` and `difference`.")
    notices: list[str]


class Change(BaseModel):
    """What one change goes with, in money, and its interval."""

    model_config = ConfigDict(extra="allow")

    label: str
    amount: float
    low: float
    high: float
    rows: int = Field(description="How many listings show it.")


class Improvements(Answer):
    """As `homeworth improve --json` gives it, the most valuable change first."""

    changes: list[Change]
    notices: list[str]


class Health(BaseModel):
    """`model` says whether there is one to price with."""

    status: Literal["ok"]
    model: bool
    fitting: bool


class Problem(BaseModel):
    """Why a request was refused, and the field at fault if there is one."""

    detail: str
    field: str | None = None
