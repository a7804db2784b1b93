"""Run the same source in the interpreter or compiled by numba, with a cache on disk.

Mark helper functions and NamedTuple classes `@jitable`; they stay ordinary Python, and numba is
not imported. `compiled(function, *arguments)` then returns the function in machine code.

Compiled code cannot allocate unless marked `@allocating`: it works in arrays that it is given.
That spares numba's reference counting, which costs more than most learners' own arithmetic.
"""

import functools
import hashlib
import logging
import threading
import types
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from argbest.jit import extensions
from argbest.jit.sources import is_unchanged, origin
from argbest.jit.sources import source_digest as source_digest
from argbest.jit.waiting import in_threads

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])

_NOT_KEPT = "cannot be kept for next time (is NUMBA_CACHE_DIR a folder that you can write to?)"

_log = logging.getLogger("argbest")
_lock = threading.RLock()
_waiting: list[Any] = []
_classes: set[type] = set()
_allocating: set[Any] = set()
_compiled: dict[tuple[Any, ...], Any] = {}


def jitable(item: _T) -> _T:
    """Let compiled code call this function, or the public methods of this NamedTuple class."""
    _waiting.append(item)
    if isinstance(item, type):
        _classes.add(item)
    return item


def allocating(function: _F) -> _F:
    """Like `jitable`, for a function that makes temporary arrays and returns none of them.

    On a class, it marks every method. Marked functions may return arrays to each other.
    """
    is_class = isinstance(function, type)
    _allocating.update(extensions.public_methods(function).values() if is_class else [function])  # type: ignore[arg-type]
    return jitable(function)


def lanes(count: int) -> Any:
    """Loop over `count` indices: one by one when compiled, and as a single slice when not.

    For bodies that work index by index with + - * /, abs, np.sqrt, np.minimum and np.maximum,
    whose results are the same either way. Interpreted, they then run at NumPy's speed.
    """
    return (slice(0, count),)


def smaller(first: Any, second: Any) -> Any:
    """Return `np.minimum` of numbers that are not NaN. Compiled, it is one instruction."""
    return np.minimum(first, second)


@jitable
def overwrite(target: Any, source: Any) -> None:
    """Copy one array into another of its shape. Compiled, `target[:] = source` would allocate."""
    for index in lanes(target.size):
        target.flat[index] = source.flat[index]


@jitable
def argmax(values: Any) -> int:
    """Return the place of the first largest value, without the array reduction."""
    best = 0
    for place in range(1, len(values)):
        if values[place] > values[best]:
            best = place
    return best


@jitable
def argmin(values: Any) -> int:
    """Return the place of the first smallest value, likewise."""
    best = 0
    for place in range(1, len(values)):
        if values[place] < values[best]:
            best = place
    return best


def is_jitable(value: object) -> bool:
    """Tell whether this object's methods can run compiled."""
    if type(value) not in _classes:
        return False
    return not any(hasattr(part, "__dict__") for part in value)  # type: ignore[attr-defined]


def compiled(function: _F, *arguments: Any, subject: str = "") -> _F:
    """Return a jitable function compiled for arguments like these. It releases the GIL.

    The function returns numbers or nothing; results of any size go into arrays passed in.
    `subject` tells users what they are waiting for, if it is not in the cache.

    The function comes back as it is under NUMBA_DISABLE_JIT=1, or with a warning if numba cannot
    be imported, or is a version that we have not tested and fails.
    """
    if (numba := _numba()) is None:
        return function
    signature = numba.typeof(arguments)
    key = (function, signature)
    if not subject:
        learns = ".learners." in type(arguments[0]).__module__
        subject = "the learner" if learns else "the solver"

    def build() -> None:
        with _lock:
            if key in _compiled:
                return
            try:
                _register_waiting()
                dispatcher = _compile(function, signature, subject)
                _compiled[key] = lambda *values: dispatcher(values)
            except Exception as error:
                if numba.version_info.short <= extensions.NEWEST_TESTED:
                    raise
                _warn_slow(f"numba {numba.__version__} is untested, and failed", error)
                _compiled[key] = function

    if key not in _compiled:
        in_threads([build])
    return _compiled[key]


@functools.cache
def _numba() -> Any:
    """Return numba, or None if it is switched off or broken."""
    try:
        import numba
    except ImportError as error:  # As when NumPy is too new for it.
        _warn_slow("numba cannot be imported", error)
        return None
    return None if numba.config.DISABLE_JIT else numba


def _warn_slow(cause: str, error: Exception) -> None:
    _log.warning(
        "Warning: %s (%s). Results are the same, but come far more slowly. To mend it, run: "
        'pip install "numba==%d.%d.*"',
        cause,
        str(error).partition("\n")[0] or type(error).__name__,
        *extensions.NEWEST_TESTED,
    )


_target: Any = None


def _entry(arguments: Any) -> Any:
    """The one frame that counts references, so that numba releases what it unboxed."""
    return _target(*arguments)


def _compile(function: Any, signature: Any, subject: str) -> Any:
    """Compile under a name of its own for each function, signature, processor and source.

    numba names a cache file after the function, watches only the file that defines it, and can
    mix up the code that two processes save at once, as machines that share a folder may.
    """
    import numba
    from numba.core import event

    spelling = f"{origin(function)}{signature}{_classes_in(signature)}{extensions.machine()}"
    stamp = hashlib.sha256(spelling.encode()).hexdigest()[:20]
    version = f"source_{source_digest()[:20]}"
    twin = types.FunctionType(_entry.__code__, {"__name__": __name__, "_target": function})
    twin.__qualname__ = f"{version}_{function.__name__}_{stamp}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True)(twin)
    kept = is_unchanged() and extensions.enable_cache(dispatcher, version)

    class Announce(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is dispatcher:
                again = "happens once" if kept else _NOT_KEPT
                _log.info("Compiling %s. This takes some seconds, and %s.", subject, again)

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announce()):
        dispatcher.compile((signature,))
    dispatcher.disable_compile()
    return dispatcher


def _classes_in(kind: Any) -> str:
    """Name the classes within a numba type in full, since two may share a short name."""
    import numba

    if not isinstance(kind, numba.types.BaseTuple):
        return ""
    own = origin(kind.instance_class) if hasattr(kind, "instance_class") else ""
    return own + "".join(map(_classes_in, kind))


def _register_waiting() -> None:
    from numba.extending import register_jitable

    extensions.enable_methods(_is_marked)
    extensions.enable_lanes(lanes, smaller)
    while _waiting:
        item = _waiting.pop()
        for function in (
            extensions.public_methods(item).values() if isinstance(item, type) else [item]
        ):
            options = {"_nrt": function in _allocating, **extensions.inner_options()}
            register_jitable(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _is_marked(cls: type) -> bool:
    return cls in _classes


Record = Any
"""Numbers that a learner can change: `np.zeros(1, record(...))`, used as `state[0]["name"]`."""


def record(kind: type, names: str) -> np.dtype[Any]:
    """Return the type of a record with these fields, all `int` or all `float`."""
    return np.dtype([(name, np.int64 if kind is int else np.float64) for name in names.split()])


@jitable
def clear(state: Record) -> None:
    """Set every field to 0."""
    state.view(np.int64)[:] = 0
