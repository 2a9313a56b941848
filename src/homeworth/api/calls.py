"""What every public call shares: a check of its options, and a description of each of them."""

import difflib
import inspect
import numbers
import re
import textwrap
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from homeworth.api.glossary import ELSEWHERE, OPTIONS
from homeworth.errors import HomeworthError

P = ParamSpec("P")
R = TypeVar("R")

_KINDS: dict[Any, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
    types.NoneType: (types.NoneType, "None"),
}
_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", re.MULTILINE | re.DOTALL)


def public(call: Callable[P, R]) -> Callable[P, R]:
    """Refuse a wrong option with a `HomeworthError`, and complete the docstring's Parameters.

    The docstring describes only the parameters that are the call's own. The others come from the glossary.
    """
    signature, name = inspect.signature(call), call.__name__
    known = [one for one in signature.parameters if one != "self"]

    @wraps(call)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for option in kwargs.keys() - set(known):
            raise HomeworthError(f"{name}() has no option {option!r}. {_advice(option, known)}")
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise HomeworthError(f"{name}(): {error}. It is called as {name}({usage(call)}).") from None
        for option, value in given.items():
            _check_value(name, signature.parameters[option], value)
        return call(*args, **kwargs)

    checked.__doc__ = _documented(inspect.getdoc(call) or "", [signature.parameters[one] for one in known])
    return checked


def fields_of(kind: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a call's arguments (its `locals()`) that were given and are fields of a dataclass."""
    return {one.name: arguments[one.name] for one in fields(kind) if arguments.get(one.name) is not None}


def picked(kind: type[R], arguments: Mapping[str, Any]) -> R:
    """The dataclass of those options."""
    return kind(**fields_of(kind, arguments))


def usage(call: Callable[..., Any]) -> str:
    """The call's parameters with their defaults, and without their types."""
    own = inspect.signature(call).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in own if one.name != "self"]
    return re.sub(r"<built-in function (\w+)>", r"\1", str(inspect.Signature(bare))[1:-1])


def _advice(option: str, known: list[str]) -> str:
    meant = [name for name in ELSEWHERE.get(option, ()) if name in known]
    meant += difflib.get_close_matches(option.lower(), known, n=1, cutoff=0.7)
    return f"Did you mean {meant[0]!r}?" if meant else f"Its options are {', '.join(known)}."


def _check_value(call: str, parameter: inspect.Parameter, value: Any) -> None:
    """Only plain types are judged here. Tables, paths and lists are judged where they are read."""
    hint = parameter.annotation
    allowed = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)
    if all(isinstance(kind, type) and kind in _KINDS for kind in allowed):
        fits = any(isinstance(value, _KINDS[kind][0]) for kind in allowed)
        if not (fits or (bool in allowed and isinstance(value, int))):
            wanted = " or ".join(_KINDS[kind][1] for kind in allowed if kind is not types.NoneType)
            raise HomeworthError(f"In {call}(), {parameter.name} takes {wanted}, not {value!r:.60}.")


def described(docstring: str) -> dict[str, tuple[str, str]]:
    """The type and the description of each parameter that a docstring lists."""
    section, found = _PARAMETERS.search(docstring), dict[str, tuple[str, str]]()
    for head, text in re.findall(r"^(\S.*)\n((?: .*\n?)+)", section[1] if section else "", re.MULTILINE):
        names, _, kind = head.partition(" : ")
        found |= dict.fromkeys(names.split(", "), (kind, " ".join(text.split())))
    return found


def _documented(docstring: str, parameters: Iterable[inspect.Parameter]) -> str:
    own, entries = described(docstring), []
    for one in parameters:
        usual = OPTIONS.get(one.name, ("", ""))
        kind, text = own.get(one.name, usual)
        kind = kind or usual[0] or re.sub(r"\w+\.", "", inspect.formatannotation(one.annotation))
        kind = kind.removesuffix(" | None").replace(" | ", " or ")
        if one.default is not one.empty:
            kind += (
                ", optional"
                if one.default in (None, (), "")
                else f", default {getattr(one.default, '__name__', None) or repr(one.default)}"
            )
        entries += [f"{one.name} : {kind}", textwrap.indent(textwrap.fill(text, 100), "    ")]
    summary, heading, rest = _PARAMETERS.sub("", docstring).partition("Returns\n-------")
    section = "\n".join(["Parameters", "----------", *entries]) if entries else ""
    return "\n\n".join(filter(None, [summary.strip(), section, heading + rest]))
