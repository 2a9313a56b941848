"""`ratios`: the ratio study of anyone's estimates."""

import datetime
import logging
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from homeworth.api.calls import public
from homeworth.api.results import RatioStudy
from homeworth.api.sources import paths_of, read_options
from homeworth.arrays import Floats, Mask
from homeworth.errors import HomeworthError
from homeworth.files import PathLike, check_page, write_page
from homeworth.study.assessment import Method, Sample, assess
from homeworth.study.property_classes import Classes
from homeworth.study.ratios import members
from homeworth.tables import (
    Joins,
    Source,
    Table,
    number_column,
    parse_date,
    read_sales,
    read_table,
    text_column,
    wanted_rows,
)
from homeworth.tables.conditions import condition_texts
from homeworth.tables.options import Where
from homeworth.tables.values.cells import cell_counts
from homeworth.tables.values.kinds import training_levels
from homeworth.tables.values.spelling import level_key

MOST_GROUPS = 5000

log = logging.getLogger(__name__)


@public
def ratios(
    table: Source,
    *,
    estimate: str | int = "estimate",
    price: str | int = "price",
    by: str | int | None = None,
    where: Where | None = None,
    as_of: str | datetime.date | None = None,
    date: str | int | None = None,
    trend: float | None = None,
    screen: bool = False,
    trim: float | None = None,
    property_class: str | Sequence[str] = (),
    bands: Sequence[float] = (),
    previous: str | int | None = None,
    html: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    join: Joins | None = None,
    dayfirst: bool | None = None,
) -> RatioStudy:
    """Run the assessors' ratio study on a table of values and sale prices.

    Parameters
    ----------
    estimate
        The column of the values.
    price
        The column of the sale prices.
    as_of
        The valuation date, to which every price is adjusted.
    date
        The column of the sale dates, if it is not found.
    trend
        The market's yearly rate, such as 0.06. Without it the rate is learned from the ratios.
    screen
        Set aside the rows that `fit` would not take for market sales.
    trim
        Trim ratios so many times the distance between the quartiles beyond them: 1.5, or 3 for extremes.
    property_class : str or list of str
        The class whose ranges apply, such as `"newer"`, and `"GROUP=CLASS"` for a group of `by`.
    bands : list of numbers
        The amounts at which bands of value begin.
    previous
        The column of last year's values, to compare the changes of sold and unsold parcels.
    html : path
        A file to write the study to, as one page.

    Returns
    -------
    RatioStudy
        What `ratios --json` prints. Rows without a positive price and estimate are counted in `left_out`.
    """
    _check_choices(as_of, date, trend, trim, bands)
    if html is not None:
        check_page(html, paths_of([table], join))
    read = read_table(table, sheet=sheet, encoding=encoding, join=join)
    for note in read.notes:
        log.info("%s", note)
    names = {"estimate": read.find(estimate), "price": read.find(price)}
    if names["estimate"] == names["price"]:
        raise HomeworthError(f"--estimate and --price both name {names['price']!r}. Name two columns.")
    conditions = condition_texts(where)
    wanted = wanted_rows([read], conditions, dayfirst)
    estimates, prices = (positive_amounts(read, column) for column in names.values())
    days, reasons = None, pl.repeat(None, len(read), dtype=pl.String, eager=True)
    if screen or as_of is not None:
        sold = _as_sales(read, names, date, dayfirst, screen=screen, dated=as_of is not None)
        days, reasons = sold[0] if as_of is not None else None, sold[1]
    faults = {"no date": np.zeros(len(read), bool) if days is None else np.isnan(days)}
    faults |= {"no estimate": np.isnan(estimates), "no price": np.isnan(prices), "not in --where": ~wanted}
    for reason, rows in faults.items():  # a later reason replaces an earlier one
        reasons.scatter(np.flatnonzero(rows), reason)
    kept = reasons.is_null().to_numpy()
    if not kept.any():
        raise HomeworthError(
            f"No row of {read.name} is left with a positive amount in both {names['estimate']!r} and "
            f"{names['price']!r}. Check --estimate and --price."
        )
    groups = None if by is None else group_names(text_column(read, by).filter(kept)).to_list()
    changes = None if previous is None else _changes(read, estimates, previous, kept, np.isnan(prices))
    sample = Sample(
        estimates[kept],
        prices[kept],
        np.flatnonzero(kept) + 1,
        None if days is None else days[kept],
        groups,
        changes,
    )
    classes = [property_class] if isinstance(property_class, str) else property_class
    day = None if as_of is None else parse_date(str(as_of), dayfirst)
    method = Method(day, trend, trim, Classes.parse(classes, list(members(groups or []))), tuple(bands))
    study = assess(sample, method) | {
        "file": read.name,
        **names,
        "by": None if by is None else read.find(by),
        "where": list(conditions),
        "left_out": dict(Counter(reasons.drop_nulls().sort().to_list())),
    }
    if html is not None:
        from homeworth.report.pages import render

        write_page(render("ratios", {"study": study}), html)
    return RatioStudy(study)


def _check_choices(
    as_of: object, date: object, trend: float | None, trim: float | None, bands: Sequence[float]
) -> None:
    if as_of is None and (date is not None or trend is not None):
        raise HomeworthError("--date and --trend adjust prices to a valuation date. Give it with --as-of.")
    if trend is not None and not -0.9 < trend < 1:
        raise HomeworthError(f"--trend is a yearly rate such as 0.06 or 6%, and {trend:g} is none.")
    if trim is not None and not 1 <= trim < math.inf:
        raise HomeworthError(f"--trim takes 1.5 for outliers, or 3 for extremes, and not {trim:g}.")
    if not all(0 < edge < math.inf for edge in bands):
        raise HomeworthError("--band takes a positive amount, at which a band of value begins.")


def positive_amounts(table: Table, column: str | int) -> Floats:
    """A column of money, with NaN for whatever is no positive amount."""
    amounts = number_column(table, column).to_numpy()
    return np.where(np.isfinite(amounts) & (amounts > 0), amounts, np.nan)


def _as_sales(
    table: Table,
    names: dict[str, str],
    date: str | int | None,
    dayfirst: bool | None,
    *,
    screen: bool,
    dated: bool,
) -> tuple[Floats, pl.Series]:
    """Each row's date of sale and, to `screen`, why it is no market sale: both as a fit would read them."""
    options = read_options(
        price=names["price"],
        date=date,
        ignore=names["estimate"],
        keep=None if screen else "all",
        dayfirst=dayfirst,
    )
    reading = read_sales([table], options)
    if dated and reading.schema.column("date") is None:
        raise HomeworthError(f"{table.name} seems to have no dates of sale. Name their column with --date.")
    reasons = reading.reasons.clone() if screen else reading.reasons.clear(len(table))
    return reading.rows.numbers("date"), reasons


def _changes(
    table: Table, estimates: Floats, previous: str | int, sold: Mask, unsold: Mask
) -> tuple[Floats, Floats]:
    change = estimates / positive_amounts(table, previous)
    known = ~np.isnan(change)
    if not (known & unsold).any():
        log.warning(
            "--previous compares sold with unsold parcels, and %s has no row without a price.", table.name
        )
    return change[known & sold], change[known & unsold]


def group_names(column: pl.Series) -> pl.Series:
    """A column of groups, each in its commonest spelling: `Old Town` and `OLD TOWN` are one district."""
    counts = Counter(dict(cell_counts(column).iter_rows()))
    check_groups(list(counts), column.name)
    spelling = {level_key(name): name for name in training_levels(counts)}
    return column.replace({name: spelling[level_key(name)] for name in counts})


def check_groups(groups: list[str | None], column: str) -> list[str | None]:
    """Refuse a column that names rows and not groups of them."""
    if (count := len(set(groups))) > MOST_GROUPS:
        raise HomeworthError(
            f"{column!r} has {count:,} different values, and --by takes {MOST_GROUPS:,} at most. "
            "Name a column such as a district or a kind of home."
        )
    return groups
