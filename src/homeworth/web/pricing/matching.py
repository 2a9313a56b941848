"""How an uploaded table's columns meet the model's, and whether the table has anything to do with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from homeworth.model.pricing.query import PredictOptions, read_rows
from homeworth.api.pricing.deals import VERDICTS
from homeworth.errors import HomeworthError
from homeworth.model.features.encoding import PLACE
from homeworth.tables import Rows, Schema, Table, number_column
from homeworth.tables.values.cells import filled
from homeworth.tables.values.headers import says
from homeworth.web.intake.refusals import Refusal
from homeworth.web.intake.uploads import examples_of
from homeworth.web.models.served import Served

SAMPLE = 300  # rows on which a column is judged
FAMILIAR = 0.3  # the share of a column's cells that must be like the training table's
THIN = 0.25  # of all that the model goes by
_ADVICE = "If it is the right table, say below which column is which."
_NEAR_DEGREES = 1.0
_LIKE_PRICES = 0.45  # the median miss, in logs, of a column that is taken for the asking price


@dataclass(frozen=True)
class Match:
    """One column of the table."""

    header: str
    examples: list[str]
    column: str  # of the training table; empty where it is not used
    weight: float = 0.0  # how much the model goes by it
    familiar: float | None = None  # the share of its cells like those learned from; None for no fact
    is_place: bool = False

    @property
    def foreign(self) -> bool:
        """Whether only its header is like the model's column."""
        return self.familiar is not None and self.familiar < FAMILIAR


def matched_columns(served: Served, table: Table) -> dict[str, str]:
    """For each training column that the table has, its header there."""
    schemas = reversed(served.form.schemas)
    return {column: header for schema in schemas for column, header in schema.matched(table).items()}


def _read_as(served: Served, table: Table) -> dict[str, str]:
    """The reverse, among the columns that the user can choose. An address cell may give its town too."""
    matched = _matched_if_possible(served, table)
    return {matched[column]: column for column in reversed(column_choices(served)) if column in matched}


def column_choices(served: Served) -> dict[str, str]:
    """The training columns that a table's may be, with their readable names."""
    schema = served.model.state.schema
    choices = {one.column: one.title for one in served.form.leading + served.form.folded}
    others = [column for role, column in schema.roles.items() if role not in ("price", "host")]
    others += [column for column in schema.places.parts.values() if column not in schema.places.added]
    return choices | {column: schema.label(column) for column in others if column not in choices}


def corrected(served: Served, table: Table, typed: Mapping[str, str]) -> Table:
    """The table with the user's corrections, which are the fields `column.HEADER` that they changed."""
    choices, assigned = column_choices(served), dict[str, str]()
    found = _read_as(served, table)
    for header in table.cells.columns:
        usual = found.get(header, "")
        if (column := typed.get(field := f"column.{header}", usual)) == usual:
            continue
        if column and column not in choices:
            raise Refusal("Choose one of the model's columns.", field)
        if other := column and next((own for own, one in assigned.items() if one == column), ""):
            raise Refusal(f"{other} is already read as {choices[column]}. Change one of the two.", field)
        assigned[header] = column
    if assigned and not table.has_header:  # matched by position, which one correction would undo
        taken = set(assigned.values())
        assigned = {header: column for header, column in found.items() if column not in taken} | assigned
    return replace(table, assigned=assigned)


def _matched_if_possible(served: Served, table: Table) -> dict[str, str]:
    try:
        return matched_columns(served, table)
    except HomeworthError:  # no header, and another number of columns
        return {}


def _sample(table: Table) -> Table:
    return replace(table, cells=table.cells.gather_every(len(table) // SAMPLE + 1))


def matches_of(served: Served, table: Table) -> list[Match]:
    """Each column with what it is read as, and how like the training table's its cells are."""
    columns, sample = _read_as(served, table), _sample(table)
    fields = {one.column: one for one in served.form.leading + served.form.folded}
    # Which of day and month comes first is asked when the rows are priced, and plays no part here.
    read = (
        [(schema, schema.apply(sample, dayfirst=True)) for schema in served.form.schemas] if columns else []
    )
    matches = []
    for header, examples in examples_of(table).items():
        match = Match(header, examples, columns.get(header, ""))
        if (field := fields.get(match.column)) and (given := filled(sample.cells[header]).count()):
            familiar = max(_familiar(served, schema, rows, match.column, field.kind) for schema, rows in read)
            match = replace(
                match, weight=field.weight, familiar=min(familiar / given, 1), is_place=field.locates
            )
        matches.append(match)
    return matches


def _familiar(served: Served, schema: Schema, rows: Rows, column: str, kind: str) -> int:
    """How many of a column's cells can be read, and are values that the model could have met."""
    sales, own = served.model.state.sales, schema is served.model.state.schema
    if kind == "place":
        near = [_within(rows.about[axis], sales.about[axis], _NEAR_DEGREES) for axis in ("lat", "lon")]
        return int((near[0] & near[1]).sum())
    if kind == "address":
        return served.form.streets.count_known(rows.about["street"])
    facts = [fact for fact in schema.specs if fact.column == column]
    counts = [0]
    for fact in facts:
        cells = rows.facts[fact.name]
        if fact.kind == "category":
            counts.append(int(cells.is_in(fact.levels).sum()))
        elif fact.kind == "number" and own and fact.name in sales.facts.columns:
            counts.append(int(_within(cells, sales.facts[fact.name]).sum()))
        else:
            counts.append(cells.count())
    return max(counts)


def _within(cells: pl.Series, learned: pl.Series, margin: float | None = None) -> pl.Series:
    if not learned.count():
        return cells.is_not_null()
    low, high = np.nanquantile(learned.to_numpy(), [0, 1])
    margin = (high - low) / 2 if margin is None else margin
    return cells.is_between(max(low - margin, low / 3) if low > 0 else low - margin, high + margin)


def check_related(served: Served, name: str, matches: list[Match], *, confirmed: bool) -> None:
    """Refuse a table of something else. Where that is only likely, the user's word settles it."""
    fields = served.form.leading + served.form.folded
    if not fields:
        return
    usable = [one for one in matches if one.familiar is not None and not one.foreign]
    if not usable:
        examples = ", ".join(one.label for one in served.form.leading[:4])
        raise Refusal(f"{name} has nothing that this model prices by, such as {examples}. {_ADVICE}")
    if confirmed:
        return
    if any(one.is_place for one in matches) and not any(one.is_place for one in usable):
        raise Refusal(f"{name} seems to be of another place: the model knows none of its own. {_ADVICE}")
    importance = served.model.state.engine.importance
    whole = sum(one.weight for one in fields if one.kind != "place") + importance.get(PLACE, 0)
    others = [one for one in matches if one.foreign or not (one.column or says(one.header, "price"))]
    if sum(one.weight for one in usable) < THIN * whole and len(others) >= len(usable):
        known = ", ".join(one.header for one in usable[:4])
        raise Refusal(
            f"{name} has too little in common with this model to be priced: only {known}. {_ADVICE}"
        )


def check_prices(counts: Mapping[str, int], name: str) -> None:
    """Refuse a table in which most prices look like mistakes. `counts` are of its verdicts."""
    if (judged := sum(counts.get(word, 0) for word in VERDICTS)) >= 5 and 2 * counts["check"] > judged:
        raise Refusal(
            f"Most prices in {name} are nothing like this model's estimates: are they of another market, in "
            f"another currency, or rents? {_ADVICE}"
        )


def asking_header(served: Served, table: Table, matches: list[Match]) -> str:
    """The column of prices to judge: the model's own, else one whose amounts lie near the estimates."""
    state, sample = served.model.state, _sample(table)
    own = _matched_if_possible(served, table).get(state.schema.column("price") or "")
    if own and state.schema.apply(table, dayfirst=True).about["price"].count():
        return own
    amounts = {}
    for match in matches:
        if not match.column and (_named_a_price(match.header) or not says(match.header, "opinion")):
            try:
                cells = number_column(sample, match.header).to_numpy()
            except HomeworthError:
                continue
            if (cells > 0).any():
                amounts[match.header] = np.log(np.where(cells > 0, cells, np.nan))
    if not amounts or not any(one.column for one in matches):
        return ""
    worth = state.engine.estimate(read_rows(state, sample, PredictOptions(dayfirst=True))).log
    if np.isnan(worth).all():
        worth = np.full(len(sample), np.log(state.sales.about["price"].to_numpy()).mean())
    ranked = []
    for header, logs in amounts.items():
        misses = np.abs(logs - worth)
        miss = float(np.median(misses[~np.isnan(misses)])) if not np.isnan(misses).all() else np.inf
        named = _named_a_price(header)
        # A header that says so is believed at prices that are far off, and a nameless one only on many rows.
        if miss < (np.log(5) if named else _LIKE_PRICES * (len(sample) >= 5 and _rises_with(logs, worth))):
            ranked.append((-named, miss, header))
    return min(ranked)[2] if ranked else ""


def _named_a_price(header: str) -> int:
    return says(header, "asking") + says(header, "price")


def _rises_with(logs: np.ndarray, worth: np.ndarray) -> bool:
    pair = pl.DataFrame({"given": logs, "worth": worth}, nan_to_null=True).drop_nulls()
    return bool(np.nan_to_num(pair.select(pl.corr("given", "worth")).item() or 0) > 0.4)
