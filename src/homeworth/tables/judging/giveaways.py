"""Sets aside leaks and opinions of the price, and describes the columns that stay."""

from dataclasses import replace

import numpy as np
import polars as pl

from homeworth.arrays import Floats, Ints
from homeworth.numerics.robust import rank_correlation
from homeworth.tables.fact_set import FactSet
from homeworth.tables.roles import leaks, opinions
from homeworth.tables.roles.leaks import LEAK, Verdict
from homeworth.tables.roles.pilot import ROWS, place_and_time
from homeworth.tables.screening.markets import split_markets
from homeworth.tables.values import units
from homeworth.tables.values.facts import Fact
from homeworth.tables.values.headers import says

JUDGED = 50_000  # rows of a market on which leaks are sought


def areas(facts: FactSet) -> list[str]:
    """The facts that are areas, by their header or their unit."""
    return [
        name
        for name, fact in facts.specs.items()
        if fact.kind == "number" and not fact.money and not says(name, "rate")
        if (says(name, "area") and leaks.is_measure(name)) or units.measures(fact.unit) == "area"
    ]


def drop_giveaways(facts: FactSet, kept: pl.DataFrame) -> None:
    """Set aside each column that leaks the price in some market. `kept` has the rows to learn from."""
    found: dict[str, Verdict] = {}
    parts = sorted(split_markets(kept), key=lambda part: (-part.height, part["market"][0]))
    for rows in (part for part in parts[:20] if part.height >= min(30, parts[0].height)):
        found = _verdicts(facts, rows.bottom_k(JUDGED, by="fingerprint").sort("fingerprint")) | found
    for name, verdict in found.items():
        facts.set_aside(name, verdict.role, verdict.why)
    if parts:
        _describe(facts, parts[0].bottom_k(ROWS, by="fingerprint"))


def _verdicts(facts: FactSet, rows: pl.DataFrame) -> dict[str, Verdict]:
    index, price, sizes = rows["index"].to_numpy(), rows["price"].to_numpy(), set(areas(facts))
    numbers = facts.frame("number")
    found = leaks.numeric_leaks(numbers[index], price, facts.money) if numbers.width else {}
    # A header may call a price per area an area, so only a second column's witness counts against one.
    found = {name: verdict for name, verdict in found.items() if name not in sizes or verdict.paired}
    for column in facts.frame("number", "flag", "category"):
        physical = column.name in sizes or (says(column.name, "physical") and not says(column.name, "price"))
        if not physical and leaks.is_price_band(column.gather(index[:2000]), price[:2000]):
            found.setdefault(column.name, Verdict(LEAK, "is a band of the price"))
    for column in facts.frame("category", "text", "list"):
        if column.name not in found and (verdict := _without_price(facts, column, index, price)):
            found[column.name] = verdict
    known = [column.gather(index[:ROWS]) for column in facts.frame("number", "flag", "category")]
    known = [column for column in known if column.dtype != pl.String or column.name not in found]
    sample = pl.DataFrame([*known, *place_and_time(rows.head(ROWS))])
    return opinions.further_verdicts(sample, price[:ROWS], facts.money, sizes - found.keys(), found)


def _without_price(facts: FactSet, column: pl.Series, index: Ints, price: Floats) -> Verdict | None:
    """Take the price out of cells that name it among other facts. A column with little else is a leak."""
    fact = facts.specs[column.name]
    structured = facts.profile(fact.column).share(r"^[\[ ]*\{.*:") >= 0.5
    cells = column if column.dtype == pl.String and not structured else facts.text(fact.column)
    if fact.digits or not leaks.names_own_price(cells.gather(index), price):
        return None
    verdict = Verdict(LEAK, "has the price written in it")
    if structured or fact.part or (fact.kind != "text" and facts.is_forced(fact.column)):
        return verdict
    low, high = (len(f"{value:.0f}") for value in np.quantile(price, [0.005, 1]))
    digits = (min(max(low, 2), 18), min(max(high, 2), 18) + 1)
    facts.read(replace(fact, kind="text", levels=(), digits=digits))
    rest = facts.values(fact.name).gather(index).drop_nulls().str.replace_all(r"[\W_]", "")
    if rest.n_unique() <= 2 and fact.kind != "text":
        return verdict
    facts.columns[fact.column].kind = "text"
    facts.columns[fact.column].why = "often names its own price, so numbers like a price are taken out"
    return None


def _describe(facts: FactSet, rows: pl.DataFrame) -> None:
    """Say in a few words, and without any cell, what each fact is."""
    index, price = rows["index"].to_numpy(), rows["price"].to_numpy()
    for name, fact in facts.specs.items():
        column = facts.columns[fact.column]
        if not fact.part and not column.why:
            column.why = _what(fact, facts.values(name).gather(index), price)
    for name, column in facts.columns.items():
        nouns = [fact.noun for fact in facts.specs.values() if fact.column == name and fact.noun]
        column.why += f"; gives numbers of {', '.join(nouns)}" if nouns else ""


def _what(fact: Fact, values: pl.Series, price: Floats) -> str:
    if fact.kind == "category":
        return f"{len(fact.levels):,} {'postcodes' if fact.width else 'categories'}"
    if fact.kind in ("text", "list"):
        return "free text" if fact.kind == "text" else "lists of items"
    what = {"number": "numbers", "flag": "yes or no", "date": "dates"}[fact.kind]
    likeness = rank_correlation(values.to_numpy(), price)
    if fact.unit:
        what += f" ({fact.unit})"
    if abs(likeness) >= max(0.2, 3 / np.sqrt(max(values.count(), 1))):
        what += f", {'rises' if likeness > 0 else 'falls'} with the price ({likeness:.2f})"
    return what
