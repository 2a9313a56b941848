"""`improve`: what an owner or a host could change, ranked by its likely worth."""

from collections.abc import Sequence
from typing import Any

from homeworth.api.explaining import appraised
from homeworth.api.subjects import Asked
from homeworth.model.appraisal.changeable import Option
from homeworth.model.appraisal.choices import kept_fact
from homeworth.model.appraisal.improvements import improvements
from homeworth.model.appraisal.subject import Subject
from homeworth.model.appraisal.wording import noun, written
from homeworth.model.engine import Query
from homeworth.model.state import ModelState
from homeworth.money import decimals

ASSOCIATIONS = (
    "These are associations: how much more such homes go for, with their other known facts held fixed. "
    "Homes that have a feature often differ in other ways too, so the work itself may add less. "
    "Its cost is not counted."
)
REFIT = "This model file holds no {}. Fit it again to have them ranked."


def improve(
    state: ModelState, home: Query | Asked, level: float = 0.9, also: Sequence[str] = ()
) -> dict[str, Any]:
    """The changes for one home, as plain data. `level` is that of its range and of their intervals."""
    subject, head = appraised(state, home if isinstance(home, Asked) else Asked(home), level)
    found = improvements(subject, level, [kept_fact(subject, "--change", column) for column in also])
    places = decimals(subject.estimate)
    lists = [
        name for name, kind in state.schema.facts.items() if kind == "list" and name not in state.pool.items
    ]
    notes = [REFIT.format(" or ".join(lists))] if lists and len(state.pool.price) else []
    if not len(state.pool.price):
        notes.append(f"The model holds no {noun(state.schema)}s of this market to go by.")
    return head | {
        "changes": [
            _described(subject, each.option)
            | {name: round(getattr(each, name), places) for name in ("amount", "low", "high", "what_if")}
            | {"rows": each.rows, "groups": each.groups}
            for each in found.found
        ],
        "left_out": [_described(subject, option) | {"why": why} for option, why in found.left_out.items()],
        "not_given": [{"fact": name, "name": state.schema.label(name)} for name in found.not_given],
        "caveat": ASSOCIATIONS,
        "notes": notes,
    }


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
