"""The words of every notice. The code `tables.no_sheet` is the entry `no_sheet` of `tables.toml`.

An entry is a template, or a table of these keys:

    text      what happened, and any next step that every user can take
    advice    the next step in a terminal or in code, which may name options and commands
    page      the next step on a page of the web app, where `advice` is left out
    rank      among a row's notes, those of a lower rank come first

A template is Python's format string, with these additions:

    {--as-of DATE}          an option, spelled as the audience gives it
    {name:option}           the same for an option that a field names, such as `as-of`
    {--market file}         the same with its value, which is in lower case
    {rows:# row|# rows}     the singular or the plural, in which # is the number
    {names:and} {names:or}  a list in quotes: 'a', 'b' and 'c'; `{names:or 4}` stops after four
    {names:,} {names:;}     a whole list, without quotes
    {names:some}            the first few of a long list, without quotes
    {name:fact}             a fact's header or, for a client, its readable name; `Fact` opens a sentence
    {path:name}             a file's name without its folder
    {more: }                with a space before it, unless it is None
    {days:day}              a date, given in days since 1970

A field that is itself a notice, or a list of notices, is worded in its place. None is left out.
"""

import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from homeworth.notices import Audience

MOST_QUOTED, MOST_NAMED = 12, 5  # of a list
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@cache
def subject(name: str) -> dict[str, Any]:
    """The entries of one file."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def entry(code: str) -> dict[str, Any]:
    """A code's entry, as a table."""
    file, _, name = code.partition(".")
    found = subject(file)[name]
    return {"text": found} if isinstance(found, str) else found


def worded(code: str, fields: Mapping[str, Any], audience: "Audience") -> str:
    """A notice in the words of its audience. The fields are only ever inserted, so they stay text."""
    if " " in code:
        return code
    found = entry(code)
    templates = [found["text"], found.get("page" if audience.door == "page" else "advice", "")]
    return " ".join(filter(None, (_Wording(audience).vformat(one, (), fields).strip() for one in templates)))


def listed(names: Sequence[object], joint: str = "and", most: int = MOST_QUOTED) -> str:
    """`'a', 'b' and 'c'`."""
    quoted = [repr(str(name)[:60]) for name in names[:most]]
    if len(names) > most:
        quoted.append(f"{len(names) - most:,} more")
    return f" {joint} ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def in_sentence(label: str) -> str:
    """A readable name without its capital, unless it begins with initials."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def written_date(days: float) -> str:
    """Such as `3 Mar 2024`, which no country misreads."""
    day = _day(days)
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def _day(days: float) -> date:
    return date(1970, 1, 1) + timedelta(days=round(days))


class _Wording(string.Formatter):
    def __init__(self, audience: "Audience") -> None:
        self.audience = audience

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, str]:
        if field_name.startswith("--"):
            return self._option(field_name), field_name
        return self._renamed(kwargs[field_name]), field_name

    def format_field(self, value: Any, format_spec: str) -> str:
        labels = self.audience.labels
        if "|" in format_spec:
            return format_spec.split("|")[value != 1].replace("#", f"{value:,}")
        if found := re.fullmatch(r"(and|or) ?(\d*)", format_spec):
            return listed(value, found[1], int(found[2] or MOST_QUOTED))
        if format_spec == "name":
            return Path(value).name
        if format_spec == " ":
            return "" if value is None else f" {value}"
        if format_spec == "some":
            more = f" and {len(value) - MOST_NAMED:,} more" if len(value) > MOST_NAMED else ""
            return ", ".join(map(str, value[:MOST_NAMED])) + more
        if format_spec in ("fact", "Fact"):
            if labels is None or value not in labels:
                return str(value)
            return labels[value] if format_spec == "Fact" else in_sentence(labels[value])
        if format_spec == "option":
            return self._option(f"--{value}")
        if format_spec == "day":
            return str(_day(value)) if labels is None else written_date(value)
        if isinstance(value, list | tuple):
            return f"{format_spec} ".join(map(str, value))
        return "" if value is None else format(value, format_spec)

    def _option(self, spelled: str) -> str:
        if self.audience.door == "terminal":
            return spelled
        name, _, value = spelled.removeprefix("--").partition(" ")
        if self.audience.door == "page":
            return subject("options")["page"].get(name, name.replace("-", " "))
        keyword = subject("options")["code"].get(name, name.replace("-", "_"))
        return f'`{keyword}="{value}"`' if value.islower() else f"`{keyword}`"

    def _renamed(self, value: Any) -> Any:
        """A temporary path is replaced by the user's name for it. The longest is tried first."""
        if isinstance(value, list | tuple):
            return [self._renamed(item) for item in value]
        files = self.audience.files
        if not (files and isinstance(value, str | Path)):
            return value
        paths = "|".join(map(re.escape, sorted(files, key=len, reverse=True)))
        return re.sub(paths, lambda found: files[found[0]], str(value))
