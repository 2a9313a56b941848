"""What the API takes and gives."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, StrictStr

from homeworth.web import limits

Cell = StrictStr | StrictInt | StrictFloat | StrictBool | list[StrictStr] | None
Level = Annotated[float, Field(gt=0, lt=1, description="The share of prices that a range should hold.")]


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
    folder: bool = Field(
        True, description="Whether to look for the rows' photos in the server's photo folder."
    )


class ExplainCall(PredictCall):
    """A row to explain."""

    row: int = Field(1, ge=1, le=limits.TABLE_ROWS, description="Which of the rows, counted from 1.")
    comparables: int = Field(5, ge=0, le=50, description="How many comparables to give.")


class DealsCall(PredictCall):
    """Rows whose prices are to be judged."""

    level: Level = 0.9
    price: str | None = Field(
        None, max_length=500, description="The column of prices, if it has another name."
    )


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
    """One line of a statement."""

    label: str
    amount: float
    fact: str | None


class Comparable(BaseModel):
    """A training row like the one that is explained."""

    model_config = ConfigDict(extra="allow")

    id: str
    price: float


class Statement(Answer):
    """As `homeworth explain --json` gives it. `base` plus the amounts is `estimate`."""

    base: float
    lines: list[Line]
    comparables: list[Comparable]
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
