"""`improve`: what an owner or a host could change, ranked by its likely worth."""

from collections.abc import Sequence
from typing import Any

from homeworth.api.appraisal.explain import appraised
from homeworth.model.appraisal.changeable import Option
from homeworth.model.appraisal.choices import kept_fact
from homeworth.model.appraisal.improvements import UNCLEAR, improvements
from homeworth.model.appraisal.picking import Asked
from homeworth.model.appraisal.subject import Subject
from homeworth.model.appraisal.wording import noun, written
from homeworth.model.state import ModelState
from homeworth.money import decimals

ASSOCIATIONS = (
    "These are associations: how much more such homes go for, with their other known facts held fixed. "
    "Homes that have a feature often differ in other ways too, so the work itself may add less. "
    "Its cost is not counted."
)
AMOUNTS = ("amount", "low", "high", "what_if")
REFIT = "This model file holds no {}. Fit it again to have them ranked."


def improve(state: ModelState, asked: Asked, level: float, also: Sequence[str] = ()) -> dict[str, Any]:
    """The changes for one home, as plain data. `level` is that of its range and of their intervals."""
    subject, head = appraised(state, asked, level)
    found = improvements(subject, level, [kept_fact(subject, "--change", column) for column in also])
    places = decimals(subject.estimate)
    lists = [
        name for name, kind in state.schema.facts.items() if kind == "list" and name not in state.pool.items
    ]
    notes = [REFIT.format(" or ".join(lists))] if lists and len(state.pool.price) else []
    if not len(state.pool.price):
        notes.append(f"The model holds no {noun(state.schema)}s of this market to go by.")
    changes = [
        _described(subject, each.option)
        | {name: getattr(each, name) for name in (*AMOUNTS, "rows", "groups")}
        for each in found.found
    ]
    left_out = [_described(subject, option) | {"why": why} for option, why in found.left_out.items()]
    for each in _in_photos(subject, level):
        if each["low"] > 0:
            changes.append(each | {"what_if": None, "groups": None})
        else:
            left_out.append(
                {name: each[name] for name in ("label", "name", "fact", "set")} | {"why": UNCLEAR}
            )
    return head | {
        "changes": [
            each | {name: round(each[name], places) for name in AMOUNTS if each[name] is not None}
            for each in sorted(changes, key=lambda each: -each["amount"])
        ],
        "left_out": left_out,
        "not_given": [{"fact": name, "name": state.schema.label(name)} for name in found.not_given],
        "caveat": ASSOCIATIONS,
        "notes": notes,
    }


def _in_photos(subject: Subject, level: float) -> list[dict[str, Any]]:
    """What the home's photos show that could be mended, beyond what its facts say."""
    photos, qualities = subject.query.photos, subject.state.qualities
    found = (
        qualities.changes(photos.seen[0], subject.estimate, level)
        if qualities and photos and photos.seen
        else []
    )
    return [{"name": each["label"], "fact": None, "set": None} | each for each in found]


def _described(subject: Subject, option: Option) -> dict[str, Any]:
    """`label` has the column's own name, `name` is for people, and `set` is what `--set` takes."""
    schema, fact, value = subject.state.schema, option.fact, option.value
    if schema.facts[fact] == "list":
        change, typed = f"add {value}", f"+{value}"
    else:
        change = f"{written(schema, fact, subject.known[fact])} to {written(schema, fact, value)}"
        typed = value if isinstance(value, str) else f"{value:.12g}"
    return {
        "label": f"{fact}: {change}",
        "name": f"{schema.label(fact)}: {change}",
        "fact": fact,
        "set": {schema.source(fact): typed},
    }
