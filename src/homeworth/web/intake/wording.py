"""The library's messages in the words of a page. As written, they name the command line's options."""

import re

# The controls that stand for options on a page.
_CONTROLS = {
    "price": "the Price choice",
    "date": "the Date choice",
    "id": "the Id choice",
    "label": "the choice of what names a comparable",
    "market": "the Market choice",
    "use": "the Fact choice",
    "ignore": "the Leave out choice",
    "keep": "the Keep boxes",
    "where": "the row filter",
    "sheet": "the Sheet field",
    "encoding": "the Text encoding field",
    "join": "a file to join",
    "photos": "photos",
    "as-of": "the date to price as of",
    "level": "range",
    "dayfirst": "day first",
    "monthfirst": "month first",
    "fast": "a quick first look",
    "comparables": "the number of comparables",
    "include": "the added comparable",
    "exclude": "the dropped comparables",
    "within": "the limit in km of",
    "since": "the earliest date",
    "same": "asking for the same",
}
_PLACEHOLDER = r"(?: (?:[A-Z]{2,}(?:[:=][A-Z]+)?|N)\b)?"
_CONTROL = re.compile(rf"(?<![\w-])--({'|'.join(_CONTROLS)})(?![\w-]){_PLACEHOLDER}")
# Any other option, a command or a Python name in backticks, and a variable of the environment.
_JARGON = re.compile(r"(?<![\w-])--[a-z]|`[^`]+`|\bHOMEWORTH_[A-Z]+")
_ERROR_CLASS = re.compile(r" \([A-Z]\w+(?:Error|Exception|Timeout|Enabled)\)")
_QUOTED = re.compile(r"""((?<!\w)'[^']*'(?!\w)|"[^"]*"|“[^”]*”)""")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +")
_CLAUSE_END = re.compile(r"(?=[;:,] (?!\d))")
_HIDDEN = "\ue000"


def for_pages(message: str) -> str:
    """Options become the page's controls. Advice that only a terminal can follow is left out."""
    parts = _QUOTED.split(str(message).replace(_HIDDEN, ""))  # what is in quotes is the user's own text
    sentences = _SENTENCE_END.split(_ERROR_CLASS.sub("", _HIDDEN.join(parts[::2])))
    quoted, kept = iter(parts[1::2]), list[str]()
    for sentence in sentences:
        own = [next(quoted) for _ in range(sentence.count(_HIDDEN))]
        if plain := _without_jargon(with_controls(sentence), first=not kept):
            plain = plain[0].upper() + plain[1:] if sentence.startswith("--") else plain
            kept.append(re.sub(_HIDDEN, lambda _, own=own: own.pop(0), plain))  # type: ignore[misc]
    return " ".join(kept)


def with_controls(text: str) -> str:
    """Only the first half of that, for text that need not be a message."""
    return _CONTROL.sub(lambda option: _CONTROLS[option[1]], text)


def _without_jargon(sentence: str, *, first: bool) -> str:
    """A sentence up to its first clause of jargon. The first one says what happened, so it never goes."""
    clauses = _CLAUSE_END.split(sentence)
    plain = next((at for at, clause in enumerate(clauses) if _JARGON.search(clause)), None)
    if plain is None:
        return sentence
    if plain:
        return "".join(clauses[:plain]) + "."
    return re.sub(r"(?<![\w-])--(?=[a-z])|`", "", sentence) if first else ""
