"""Which sales may be comparables: the rules that always hold, and the user's own choices."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints, Mask
from homeworth.errors import HomeworthError
from homeworth.model.appraisal.subject import Subject, with_id
from homeworth.model.appraisal.wording import noun, written, written_date
from homeworth.model.sales import Sales
from homeworth.model.state import ModelState
from homeworth.tables import Table
from homeworth.tables.values.spelling import DAMAGED_ID, fold

ADDRESS = "address"  # the header under which any model reads a whole address


@dataclass(frozen=True)
class Choices:
    """What the user asks of the comparables. None of it moves the estimate."""

    include: Sequence[str] = ()  # ids, labels or `row N`
    exclude: Sequence[str] = ()
    within: float | None = None  # km
    since: float | None = None  # days since 1970
    same: Sequence[str] = ()  # columns


@dataclass(frozen=True)
class Eligible:
    """The sales that a search may take, each home once."""

    allowed: Mask
    included: Ints  # those that it must take
    said: list[str]  # the user's choices, in words


def sale_id(sale: dict) -> str:
    """The name by which a row of `Sales.about` can be included or excluded."""
    return sale["id"] if sale["id"] and not re.match(DAMAGED_ID, sale["id"]) else f"row {sale['row']}"


def named(about: pl.DataFrame, name: str) -> Ints:
    """The rows with this id, else with this label, else the one that `row 12` means."""
    wanted = " ".join(name.lower().split())
    if len(found := with_id(about, name)):
        return found
    labelled = pl.col("label").str.to_lowercase().str.replace_all(r"\s+", " ") == wanted
    test = pl.format("row {}", "row") == wanted if re.fullmatch(r"row \d+", wanted) else labelled
    return about.select(pl.arg_where(test)).to_series().to_numpy().astype(np.int64)


def at_address(state: ModelState, name: str) -> Ints:
    """The model's sales at an address, which it knows only as a hash."""
    if not (book := state.sales.addresses):
        return np.empty(0, np.int64)
    rows = state.schema.apply(Table(pl.DataFrame({ADDRESS: [name]})))
    return np.flatnonzero(book.same_place(rows)["address"])


def eligible(subject: Subject, choices: Choices) -> Eligible:
    """Never the subject itself, another market, a later sale, or a price that is not the market's."""
    state, pool = subject.state, subject.state.pool
    own = subject.own_sales if subject.twin < 0 else np.append(subject.own_sales, subject.twin)
    possible = ~np.isin(pool.home, pool.home[own]) & ~(pool.day > (subject.day or np.inf))
    if subject.market is not None:
        possible &= state.sales.about["market"].eq_missing(subject.market).to_numpy()
    allowed = possible & pool.ordinary & ~np.isin(pool.host, pool.host[own])

    included = list(dict.fromkeys(_included(subject, name, possible) for name in choices.include))
    said = [f"added {_names(state.sales, included)}"] if included else []
    used: list[str] = []
    for option, words, mask in _filters(subject, choices, included):
        if not (allowed & mask).any() and not included:
            alone = not (possible & mask).any() or not used
            culprit = option if alone else f"{option} together with {' and '.join(used)}"
            raise HomeworthError(f"No comparable is left by {culprit}. Loosen that choice, or leave it out.")
        allowed &= mask
        used.append(option)
        said.append(words)
    allowed &= ~np.isin(pool.home, pool.home[included])
    return Eligible(_latest(allowed, pool.home, pool.day), np.array(included, np.int64), said)


def _latest(allowed: Mask, home: Ints, day: Floats) -> Mask:
    """Only each home's last sale."""
    latest = np.full(home.max(initial=0) + 1, -np.inf)
    order = np.nan_to_num(day) + np.arange(len(day)) / (len(day) + 1) / 2
    np.maximum.at(latest, home[allowed], order[allowed])
    return allowed & (order == latest[home])


def _found(subject: Subject, option: str, name: str) -> Ints:
    found = named(subject.state.sales.about, name)
    found = found if len(found) else at_address(subject.state, name)
    if not len(found):
        raise HomeworthError(
            f"{option} {name}: the model holds no such {noun(subject.state.schema)}. Name one by its id, its "
            "address or as `row 12`. Rows that the fit set aside, such as non-market sales, are not kept."
        )
    return found


def _included(subject: Subject, name: str, possible: Mask) -> int:
    pool, found = subject.state.pool, _found(subject, "--include", name)
    usable = found[possible[found]]
    if not len(usable):
        why = "is in another market"
        if pool.day[found[0]] > (subject.day or np.inf):
            why = f"is dated after the valuation date, {written_date(subject.day)}"
        elif subject.market in (None, subject.state.sales.about["market"][int(found[0])]):
            why = "is the home that is being valued"
        raise HomeworthError(f"--include {name}: that {why}, so it cannot be a comparable.")
    if (homes := len(np.unique(pool.home[usable]))) > 1:
        raise HomeworthError(f"--include {name} fits {homes} homes. Name one by its id, or as `row 12`.")
    return int(usable[np.lexsort((pool.day[usable], pool.ordinary[usable]))[-1]])


def _names(sales: Sales, positions: Sequence[int]) -> str:
    return ", ".join(sale["label"] or sale_id(sale) for sale in sales.about[list(positions)].to_dicts())


def _filters(subject: Subject, choices: Choices, included: list[int]) -> Iterator[tuple[str, str, Mask]]:
    """Each choice as it is typed, in words, and as the sales that pass it."""
    schema, sales, pool = subject.state.schema, subject.state.sales, subject.state.pool
    if (within := choices.within) is not None:
        if not (within > 0 and math.isfinite(within)):
            raise HomeworthError("--within is a distance in km above zero, such as 1.5.")
        if np.isnan(subject.km).all():
            whose = "this home" if sales.about["lat"].count() else "the model's sales"
            raise HomeworthError(f"--within needs the latitude and longitude of {whose}. Try --same COL.")
        yield f"--within {within:g}", f"within {within:g} km", subject.km <= within
    if choices.since is not None:
        if subject.day is None:
            raise HomeworthError("--since needs dates, and the model learned from prices without any.")
        day = np.datetime64(round(choices.since), "D")
        yield f"--since {day}", f"since {written_date(choices.since)}", pool.day >= choices.since
    for column in choices.same:
        level = "street" if column == schema.places.parts.get("line") else column.lower()
        if level in ("street", "building") and sales.addresses and column not in schema.facts:
            if level not in subject.neighbours:
                raise HomeworthError(
                    f"--same {column} needs this home's address. Give it with --set address=..."
                )
            yield f"--same {column}", f"the same {level}", subject.neighbours[level]
            continue
        name = kept_fact(subject, "--same", column)
        value = written(schema, name, subject.known[name])
        yield f"--same {name} ({value})", f"the same {schema.label(name)} ({value})", subject.shares(name)
    if choices.exclude:
        dropped = [_found(subject, "--exclude", name) for name in choices.exclude]
        homes = pool.home[np.concatenate(dropped)]
        if both := [position for position in included if pool.home[position] in homes]:
            raise HomeworthError(f"{_names(sales, both)} is both included and excluded. Choose one.")
        names = _names(sales, list(dict.fromkeys(int(each[0]) for each in dropped)))
        yield "--exclude", f"left out {names}", ~np.isin(pool.home, homes)


def kept_fact(subject: Subject, option: str, column: str) -> str:
    """The fact that an option names, by its header or its readable name. The subject must know it."""
    schema, facts = subject.state.schema, subject.state.sales.facts
    by_label = [name for name in facts.columns if fold(schema.label(name)) == fold(column)]
    kept = Table(facts.clear(), f"{option} {column}: the model")
    name = kept.lookup(column) or (by_label[0] if by_label else kept.find(column))
    if name not in subject.known:
        raise HomeworthError(f"{option} {name} needs this home's {name}. Give it with --set.")
    return name
