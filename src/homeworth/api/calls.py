"""What every public call shares: named and documented keywords, and a clear error for a wrong one."""

import difflib
import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from homeworth.errors import HomeworthError
from homeworth.options.declaring import Option, options_of

P = ParamSpec("P")
Call = TypeVar("Call")
Owner = TypeVar("Owner")
R = TypeVar("R")

# What other libraries, or the command line, call an option: the names that it may have here.
_ELSEWHERE = {
    "random_state": ("seed",),
    "target": ("price",),
    "y": ("price",),
    "data": ("table", "tables"),
    "X": ("table", "tables"),
    "alpha": ("level",),
    "confidence": ("level",),
    "date": ("as_of",),
    "drop": ("ignore",),
    "exclude": ("ignore",),
    "subset": ("where",),
    "groups": ("cluster", "by"),
    "vcov": ("cluster",),
    "cov_type": ("cluster",),
    "sheet_name": ("sheet",),
    "monthfirst": ("dayfirst",),
}


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse a wrong keyword, or a missing argument, with a `HomeworthError`."""
    signature, name = inspect.signature(function), function.__name__
    known = [one for one in signature.parameters if one != "self"]

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        for option in kwargs.keys() - set(known):
            meant = [other for other in _ELSEWHERE.get(option, ()) if other in known]
            if meant := meant or difflib.get_close_matches(option.lower(), known, n=1, cutoff=0.7):
                raise HomeworthError("calls.misspelled", call=name, option=option, meant=meant[0])
            raise HomeworthError("calls.unknown", call=name, option=option, known=", ".join(known))
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise HomeworthError("calls.unbound", call=name, error=error, usage=usage(function)) from None
        return function(*args, **kwargs)

    return checked


def takes(call: Callable[P, Call]) -> Callable[[Callable[[Call], R]], Callable[P, R]]:
    """Make a function of one of `options.calls` public. Its parameters are then that class's fields."""
    return lambda function: _expanded(function, call, owned=False)


def method(
    call: Callable[P, Call],
) -> Callable[[Callable[[Owner, Call], R]], Callable[Concatenate[Owner, P], R]]:
    """As `takes`, for a method."""
    return lambda function: _expanded(function, call, owned=True)


def usage(function: Callable[..., Any]) -> str:
    """A call's parameters with their defaults, and without their types."""
    own = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in own if one.name != "self"]
    return str(inspect.Signature(bare))[1:-1].replace(repr(print), "print")


def _expanded(function: Callable[..., Any], call: Any, *, owned: bool) -> Any:
    @wraps(function)
    def expanded(*args: Any, **kwargs: Any) -> Any:
        return function(*args[:owned], call(*args[owned:], **kwargs))

    signature, options = inspect.signature(function), options_of(call)
    parameters = [*list(signature.parameters.values())[:owned], *map(_parameter, options)]
    summary, heading, returns = (inspect.getdoc(function) or "").partition("Returns\n-------")
    described = "\n".join(["Parameters", "----------", *map(_described, options)])
    expanded.__doc__ = f"{summary.strip()}\n\n{described}\n\n{heading}{returns}".strip()
    expanded.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return public(expanded)


def _parameter(option: Option) -> inspect.Parameter:
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY if option.keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=inspect.Parameter.empty if option.required else option.default,
        annotation=option.annotation,
    )


def _described(option: Option) -> str:
    """An entry of a docstring's Parameters, in numpydoc's form."""
    head = f"{option.name} : {option.kind.name}"
    if option.default in (None, ""):
        head += ", optional"
    elif not option.required:
        head += f", default {getattr(option.default, '__name__', None) or repr(option.default)}"
    return f"{head}\n{textwrap.indent(textwrap.fill(option.help, 100), '    ')}"
