"""`explain`: a statement that adds up to the estimate, and the comparables that bear it out."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from homeworth.api.appraisal.comparables import comparison
from homeworth.errors import HomeworthError
from homeworth.model.appraisal.accuracy import accuracy
from homeworth.model.appraisal.choices import Choices
from homeworth.model.appraisal.grid import PHOTOS
from homeworth.model.appraisal.picking import Asked
from homeworth.model.appraisal.subject import Subject
from homeworth.model.appraisal.wording import in_sentence, is_hashed, readable, written
from homeworth.model.deals import verdict
from homeworth.model.engine import Line, Statements
from homeworth.model.explain.statement import shown
from homeworth.model.features.encoding import ADDRESS, PLACE
from homeworth.model.pricing.estimate import answers, estimate
from homeworth.model.state import ModelState
from homeworth.money import decimals, iso_date
from homeworth.options.groups import ComparableOptions
from homeworth.options.kinds import as_list
from homeworth.report.valuation_words import reasons
from homeworth.tables import parse_date

NEARBY = "Prices of similar listings nearby"  # the label of that line of a statement
OWN_FACTS = 12


def appraised(state: ModelState, asked: Asked, level: float) -> tuple[Subject, dict[str, Any]]:
    """The home as the model sees it, and the keys with which `explain` and `improve` both begin."""
    query = asked.query
    found = estimate(state, query)
    answer, [market] = answers(found, level).row(0, named=True), state.engine.markets(query.rows)
    if answer["estimate"] is None:
        raise HomeworthError(f"Row {query.rows.about['row'][0]} has no estimate to explain. {answer['note']}")
    subject = Subject.of(state, query, answer["estimate"], market, int(found.twin[0]))
    subject = replace(subject, sale=asked.sale)
    return subject, {
        "caution": state.caution,
        **answer,
        "level": level,
        "as_of": iso_date(subject.day),
        **{name: subject.about[name] for name in ("file", "row", "id", "label", "lat", "lon")},
        "address": asked.address,
        "market": market,
        "currency": state.currency if market is None else "",
        "price_kind": state.schema.price_kind,
        "remark": readable(state.schema, answer["note"].removeprefix(state.caution).strip()),
        "what_if": _what_if(subject, asked),
    }


def statement(
    state: ModelState, asked: Asked, level: float, options: ComparableOptions, dayfirst: bool | None = None
) -> dict[str, Any]:
    """All that `explain --json` gives of one home, as plain data."""
    since = None if options.since is None else parse_date(str(options.since), dayfirst)
    include, exclude, same = map(as_list, (options.include, options.exclude, options.same))
    choices = Choices(include, exclude, options.within, since, same)
    subject, found = appraised(state, asked, level)
    own = state.engine.statements(asked.query)
    found |= _balanced(subject, own)
    _open_photos(subject, found["lines"])
    return found | {
        "reasons": reasons(found, _causes(state)),
        "ask_for": own.ask_for(0)[:3],
        "facts": _facts(subject),
        "verdict": _verdict(subject, found, asked.sold),
        "accuracy": accuracy(subject, level),
        **comparison(subject, options.comparables, choices),
    }


def _causes(state: ModelState) -> dict[str, str]:
    """What a client is told for some facts: all that is place is one reason, and a text is not quoted."""
    schema, traits = state.schema, state.traits
    texts = [name for name, kind in schema.facts.items() if kind in ("text", "list")]
    places = [*traits.places, *traits.surroundings, PLACE, ADDRESS, NEARBY]
    return {name: f"its {in_sentence(schema.label(name))}" for name in texts} | dict.fromkeys(
        places, "its location"
    )


def _open_photos(subject: Subject, lines: list[dict[str, Any]]) -> None:
    """Give the Photos line its `parts`: what the photos show, where the model has words for that."""
    photos, qualities = subject.query.photos, subject.state.qualities
    for line in lines:
        if line["label"] == PHOTOS and not line["fact"] and qualities and photos and photos.seen:
            line["parts"] = qualities.parts(photos.seen[0], line["amount"], subject.estimate, len(lines) > 1)


def _what_if(subject: Subject, asked: Asked) -> dict[str, Any] | None:
    """The home before its changes is valued without its price too, so that only the changes differ."""
    if asked.before is None:
        return None
    before = answers(estimate(subject.state, asked.before), 0.5)["estimate"][0]
    changed = [change.column for change in asked.changes]
    return {
        "changes": [asdict(change) for change in asked.changes],
        "before": before,
        "difference": None if before is None else round(subject.estimate - before, decimals(before) + 2),
        "held_fixed": [subject.state.schema.label(name) for name in subject.companions(changed)],
    }


def _verdict(subject: Subject, found: dict[str, Any], sold: bool) -> dict[str, Any] | None:
    """On the row's own price, at the statement's level, by an `estimate` that did not see it."""
    if (price := subject.about["price"]) is None:
        return None
    blind = found
    if subject.twin >= 0 or len(subject.own_sales):
        judged = estimate(subject.state, replace(subject.query, judging=True))
        blind = answers(judged, found["level"]).row(0, named=True)
    worth, low, high = (blind[name] for name in ("estimate", "low", "high"))
    said = verdict(price, worth, low, high, found["level"])
    return asdict(said) | {"price": price, "kind": "sale" if sold else "asking", "estimate": worth}


def _facts(subject: Subject) -> list[dict[str, str]]:
    """The facts by which a person would know the home."""
    schema = subject.state.schema
    names = dict.fromkeys([*subject.places[:1], *subject.customary, *subject.features])
    given = [
        name for name in names if isinstance(cell := subject.known[name], str | float) and not is_hashed(cell)
    ]
    return [
        {"fact": name, "name": schema.label(name), "value": written(schema, name, subject.known[name])}
        for name in given[:OWN_FACTS]
    ]


def _worded(subject: Subject, line: Line, facts: pl.DataFrame) -> dict[str, str]:
    """A line's `label`, with the column's own name, and its `name` for people. A flag is yes or no."""
    schema, fact = subject.state.schema, line.fact
    if fact not in schema.facts or not line.label.startswith(f"{fact}: "):
        return {"label": line.label, "name": readable(schema, line.label)}
    cell, kind = facts[fact].to_list()[0], schema.facts[fact]
    if is_hashed(cell):
        return {"label": fact, "name": schema.label(fact)}
    value = written(schema, fact, cell) if kind != "text" else shown(cell)
    label = f"{fact}: {value}" if kind == "flag" and cell is not None else line.label
    held = readable(schema, line.label.partition(f"{fact}: {shown(cell)}")[2])
    return {"label": label + held * (label != line.label), "name": f"{schema.label(fact)}: {value}{held}"}


def _balanced(subject: Subject, statement: Statements) -> dict[str, Any]:
    """Rounded as the estimate is, with what rounding leaves over on the largest line."""
    places = decimals(subject.estimate) + 2
    base, exact = round(float(statement.base[0]), places), statement.lines(0)
    amounts = [round(line.amount, places) for line in exact]
    if amounts:
        largest = int(np.argmax(np.abs(amounts)))
        amounts[largest] = round(amounts[largest] + subject.estimate - base - sum(amounts), places + 2)
    lines = [
        _worded(subject, line, subject.query.rows.facts) | {"amount": amount, "fact": line.fact}
        for line, amount in zip(exact, amounts, strict=True)
    ]
    return {
        "base": base if amounts else subject.estimate,
        "base_label": statement.base_label,
        "lines": lines,
    }
