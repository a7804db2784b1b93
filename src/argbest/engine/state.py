"""A learner's changing state: to copy for a thread or a forecast, and to save in a study.

A `Jitable` object's state is its variables and writable arrays. Any other object gives its state
through `save` and `load`.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from argbest.core.question import Question
from argbest.jit.objects import Jitable, is_writable, variables, with_arrays

_LINE = 128  # Bytes that processors fetch together.
_PLAIN = (int, float, str, bytes, type(None), np.generic, np.ndarray, Question)

Saved = dict[str, Any]


def fresh_copy(value: Any) -> Any:
    """Copy a learner's or a world's state, and share its constants."""
    return with_arrays(value, _apart)


def clone(learner: Any) -> Any:
    """Copy any learner, so that the copy goes on from here alone."""
    plain = all(isinstance(part, _PLAIN) for _, _, part in _parts(learner))
    return fresh_copy(learner) if plain else _deep_copy(learner)


def state_bytes(value: Any) -> int:
    """Return how much memory `fresh_copy` would take."""
    return sum(part.nbytes for _, _, part in _parts(value) if is_writable(part))


def save_state(learner: Any) -> Saved | None:
    """Return the state as named arrays, or None if a part of it cannot be saved."""
    saved: Saved = {}
    for path, owner, part in _parts(learner):
        if hasattr(part, "save") and (own := part.save()) is not None:
            saved |= {f"{path}:{name}": np.asarray(value) for name, value in own.items()}
        elif not isinstance(part, _PLAIN):
            return None
        elif is_writable(part) or path.rpartition(".")[2] in variables(owner):
            saved[path] = np.asarray(part)
    return None if any(array.dtype.hasobject for array in saved.values()) else saved


def load_state(learner: Any, saved: Saved) -> None:
    """Put back what `save_state` gave for a learner that was set up alike, and may have grown."""
    for path, owner, part in list(_parts(learner)):
        if hasattr(part, "save"):
            own = {name: array for name, array in saved.items() if name.startswith(f"{path}:")}
            part.load({name.removeprefix(f"{path}:"): array for name, array in own.items()})
        elif path in saved:
            value = saved[path].copy() if is_writable(part) else saved[path].item()
            setattr(owner, path.rpartition(".")[2], value)


def _parts(value: Any, path: str = "learner", owner: Any = None) -> Iterator[tuple[str, Any, Any]]:
    """Yield the path, the owner and the value of everything within an object or a tuple."""
    if isinstance(value, Jitable):
        for name, part in (variables(value) | vars(value)).items():
            yield from _parts(part, f"{path}.{name}", value)
    elif isinstance(value, tuple):
        for place, part in enumerate(value):
            yield from _parts(part, f"{path}.{place}", value)
    else:
        yield path, owner, value


def _deep_copy(value: Any) -> Any:
    """Keep read-only arrays so, or `clear` would take these constants for state and zero them."""
    copies: dict[int, Any] = {}
    twin = copy.deepcopy(value, copies)
    for original in copies.get(id(copies), ()):  # There `deepcopy` lists all that it has copied.
        if isinstance(original, np.ndarray):
            copies[id(original)].flags.writeable = original.flags.writeable
    return twin


def _apart(array: np.ndarray) -> np.ndarray:
    """Return a copy with cache lines to itself, or threads would slow one another down."""
    if array.dtype.hasobject:
        return array.copy()
    spare = np.empty(array.nbytes + 3 * _LINE, dtype=np.uint8)
    start = _LINE + -spare.ctypes.data % _LINE
    twin = spare[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    twin[...] = array
    return twin
