"""A formula's coefficients as a file: CSV, Excel or Parquet for more work, and Markdown for a paper."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from homeworth.api.results import Coefficients
from homeworth.errors import HomeworthError
from homeworth.files import PathLike, check_output, write_page
from homeworth.report.summaries.coefficients import remark
from homeworth.tables import check_table_output, write_table

_FIGURES = (
    "value",
    "std_error",
    "low",
    "high",
    "p_value",
    "degrees_of_freedom",
    "effect",
    "effect_low",
    "effect_high",
)
_MARK = "<!-- homeworth formula -->\n"  # by which an earlier table is told from the paper that it is for


def coefficient_frame(fit: Coefficients) -> pl.DataFrame:
    """A row for each coefficient, then one for each combination of those that cannot be told apart."""
    estimates = fit.coefficients | {one["expression"]: one for one in fit.identified}
    return pl.DataFrame(
        [
            (name, *(one[key] for key in _FIGURES), one["change"], remark(one) or None)
            for name, one in estimates.items()
        ],
        {"term": pl.String} | dict.fromkeys(_FIGURES, pl.Float64) | {"change": pl.String, "note": pl.String},
        orient="row",
    )


def check_coefficient_output(path: PathLike, inputs: Iterable[PathLike | None], force: bool) -> None:
    """Refuse, before any work is done, to write the table where that would lose something."""
    ending = Path(path).suffix.lower()
    if ending not in (".csv", ".xlsx", ".parquet", ".md"):
        raise HomeworthError(f"Cannot tell the format of {path}. End it with .csv, .md, .xlsx or .parquet.")
    if ending != ".md":
        check_table_output(path, inputs, force=force, columns=("term", "value", "std_error"))
    elif (file := check_output(path, inputs)).is_file() and not force:
        text = file.read_text(encoding="utf-8", errors="replace")
        if text and not (text.startswith(_MARK) and text.endswith(_MARK)):
            raise HomeworthError(
                f"{path} has text that homeworth did not write. Choose another name, or give --force."
            )


def write_coefficients(
    fit: Coefficients, path: PathLike, inputs: Iterable[PathLike | None], force: bool
) -> None:
    """Write the format that the ending names."""
    check_coefficient_output(path, inputs, force)
    if fit.status != "converged":
        raise HomeworthError(f"The fit's status is {fit.status!r}, so it has no table to write.")
    if Path(path).suffix.lower() == ".md":
        write_page(f"{_MARK}\n{fit.to_markdown()}\n{_MARK}", path)
    else:
        write_table(coefficient_frame(fit), path)
