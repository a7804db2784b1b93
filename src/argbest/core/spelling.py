"""The `name:number:number` form that spells a noise, an assumption or a question."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from argbest.errors import InputError, unknown

_T = TypeVar("_T")


def from_spelling(kind: str, text: object, classes: Mapping[str, type[_T]]) -> _T:
    """Make the part that is spelled so. `classes` holds each by the name in its `form`."""
    name, *numbers = str(text).strip().split(":")
    forms: dict[str, Any] = {key: vars(each)["form"] for key, each in classes.items()}
    if name not in classes:
        raise unknown(kind, name, forms.values())
    try:
        inspect.signature(classes[name]).bind(*numbers)
    except TypeError:
        raise InputError(f"Write this {kind} as {forms[name]}, not {text!r}.") from None
    return classes[name](*numbers)
