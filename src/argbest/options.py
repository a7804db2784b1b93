"""The spellings `name,key=value,...` of classes and learners, and `name:number` of parts."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from argbest.errors import InputError, unknown

_T = TypeVar("_T")


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """Split `tree,depth=6` into its name and options. Hyphens in keys become underscores."""
    name, *pairs = (part.strip() for part in text.split(","))
    options: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        key = key.replace("-", "_")
        if not (key and equals):
            raise InputError(f"In {text!r}, write {pair!r} as key=value.")
        if key in options:
            raise InputError(f"In {text!r}, {key!r} is given twice.")
        options[key] = value
    return name, options


def check_options(function: Callable[..., Any], options: Mapping[str, Any], owner: str) -> None:
    """Refuse options that are not the function's keyword-only parameters, or that omit one."""
    parameters = {
        name: parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    for key in options:
        if key not in parameters:
            raise unknown(f"{owner} option", key, parameters)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in options:
            raise InputError(f"{owner} needs the option {name!r}.")


def from_spelling(kind: str, text: object, classes: Mapping[str, type[_T]]) -> _T:
    """Make the noise, assumption or question that is spelled so. `classes` has them by name."""
    name, *numbers = str(text).strip().split(":")
    forms: dict[str, Any] = {key: vars(each)["form"] for key, each in classes.items()}
    if name not in classes:
        raise unknown(kind, name, forms.values())
    try:
        inspect.signature(classes[name]).bind(*numbers)
    except TypeError:
        raise InputError(f"Write this {kind} as {forms[name]}, not {text!r}.") from None
    return classes[name](*numbers)
