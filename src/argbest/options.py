"""The `name,key=value,...` form that names gallery classes and learners."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from argbest.errors import InputError, unknown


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
