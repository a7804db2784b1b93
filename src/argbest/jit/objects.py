"""Objects whose methods can run compiled, and how one is laid out in memory for that."""

import copy
import functools
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")

_CODES: dict[type, str] = {bool: "?7x", int: "q", float: "d"}  # Each takes one word.
_MARGIN = 16  # Words left unused on each side, or threads would share cache lines.


class Jitable:
    """An object of numbers, arrays and such objects. Compiled code may call its public methods.

    Its state is its writable arrays, and the numbers that its class gives a first value, as in
    `pulls = 0`. Its other attributes are constants to compiled code.
    """

    __compiles__ = True


class OutOfRoomError(Exception):
    """Compiled code met a full `Growing` object."""


class Growing(Jitable, ABC):
    """An object whose arrays grow with what it is given. It calls `make_room` before it adds."""

    @abstractmethod
    def is_full(self) -> bool:
        """Tell whether the next addition might not fit."""

    @abstractmethod
    def grow(self) -> None:
        """Replace the arrays by larger ones. This is never compiled."""


def make_room(whole: Any) -> None:
    """Grow whatever is full in an object. Compiled, it raises `OutOfRoomError` instead."""
    for part in objects_in(whole):
        while isinstance(part, Growing) and part.is_full():
            part.grow()


def integers(*shape: int) -> NDArray[np.int64]:
    """Return an array of zeros, for counts or indices."""
    return np.zeros(shape, dtype=np.int64)


def flags(*shape: int) -> NDArray[np.bool_]:
    """Return an array that is all false."""
    return np.zeros(shape, dtype=np.bool_)


def clear(whole: Jitable) -> None:
    """Forget an object's state and its parts': numbers take their first values, and arrays 0."""
    for part in objects_in(whole):
        vars(part).update(variables(part))
        for array in filter(is_writable, vars(part).values()):
            array.fill(0)


def overwrite(target: _T, source: _T) -> None:
    """Copy an array, or an object's state, into another of its shape."""
    if isinstance(target, Jitable):
        vars(target).update({name: getattr(source, name) for name in variables(target)})
        for name, part in vars(target).items():
            overwrite(part, getattr(source, name))
    elif is_writable(target):
        target[...] = source  # type: ignore[index]


def with_arrays(whole: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Return a copy of an object or a NamedTuple, in which each writable array is changed."""
    if _is_named_tuple(whole):
        return whole._make(with_arrays(part, change) for part in whole)
    if isinstance(whole, Jitable):
        twin = copy.copy(whole)
        vars(twin).update({name: with_arrays(part, change) for name, part in vars(whole).items()})
        return twin
    return change(whole) if is_writable(whole) else whole


def objects_in(whole: Any) -> Iterator[Jitable]:
    """Yield a jitable object, and all those within it."""
    if isinstance(whole, Jitable):
        yield whole
        for part in vars(whole).values():
            yield from objects_in(part)


def is_writable(value: object) -> bool:
    """Tell whether this is an array that can change."""
    return isinstance(value, np.ndarray) and value.flags.writeable


def variables(part: object) -> dict[str, Any]:
    """Return the first value of each number that an object, or those of a class, can change."""
    cls: Any = part if isinstance(part, type) else type(part)
    return _first_values(cls)


@functools.cache
def _first_values(cls: Any) -> dict[str, Any]:
    members = {name: getattr(cls, name) for name in dir(cls) if name[0] != "_"}
    return {name: value for name, value in members.items() if type(value) in _CODES}


class Layout(NamedTuple):
    """An object's words: the address of its variables, those variables, and its other parts.

    A part has a name, its first word, and a kind: a number's type, an array's dtype, dimensions,
    order and whether it is read-only, or another layout.
    """

    cls: type
    parts: tuple[tuple[str, int, Any], ...]
    words: int


class Image:
    """An object in one array of `words`, which point into its own arrays."""

    def __init__(self, whole: Jitable) -> None:
        self._bytes, self._starts = bytearray(8 * _MARGIN), list[tuple[Any, int]]()
        self.layout = self._add_object(whole)
        words = np.frombuffer(self._bytes + bytes(8 * _MARGIN), dtype=np.int64)
        starts = np.array([start for _, start in self._starts])
        words[starts] = words.ctypes.data + 8 * starts
        self._all, self.words = words.data, words[_MARGIN:]

    def write_back(self) -> None:
        """Give the objects the values that compiled code left in their variables."""
        for part, start in self._starts:
            for at, (name, first) in enumerate(variables(part).items(), start + 1):
                setattr(part, name, struct.unpack_from(_CODES[type(first)], self._all, 8 * at)[0])

    def _add_object(self, whole: Any) -> Layout:
        start, changing = len(self._bytes) // 8, variables(whole)
        self._starts.append((whole, start))
        self._bytes += bytes(8)
        own = whole._asdict() if _is_named_tuple(whole) else vars(whole)
        values = {name: type(first)(getattr(whole, name)) for name, first in changing.items()}
        values |= {name: own[name] for name in sorted(own) if name not in changing}
        parts = [(k, len(self._bytes) // 8 - start, self._add(part)) for k, part in values.items()]
        return Layout(type(whole), tuple(parts), len(self._bytes) // 8 - start)

    def _add(self, part: Any) -> Any:
        if isinstance(part, np.ndarray):  # As numba holds one, with no owner to count references.
            words = 0, 0, part.size, part.itemsize, part.ctypes.data, *part.shape, *part.strides
            self._bytes += struct.pack(f"{len(words)}q", *words)
            order = "C" if part.flags.c_contiguous else "A"
            return part.dtype, part.ndim, order, not part.flags.writeable
        number = part.item() if isinstance(part, np.generic) else part
        if type(number) not in _CODES:
            return self._add_object(part)
        self._bytes += struct.pack(_CODES[type(number)], number)
        return type(number)


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")
