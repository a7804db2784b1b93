"""Run the same source in the interpreter or compiled by numba, with a cache on disk.

Subclass `Jitable`, and mark functions and NamedTuples `@jitable`. They stay ordinary Python, and
numba is not imported. `compiled(function, *arguments)` then returns the function in machine code.

Code that is to be compiled keeps to these rules. A learner that calls a solver stays in Python.

- Its parts subclass `Jitable` too. A number's first value in its class fixes its type, and
  constant arrays are `frozen`. An array whose size depends on the results goes in a `Growing` part:
  when that is full, the simulation enlarges it and repeats those runs.
- It calls methods with positional arguments, and never within `:=`, which numba cannot type.
- Unless marked `@allocating`, it makes and returns no arrays, and uses no array reductions. That
  spares numba's reference counting, which costs more than most learners' own arithmetic.
- It uses loops, the helpers here, and those of `arrays` and `sampling`. Each array expression adds
  about half a second of compiling, and NumPy's sorts and samplers add up to two.
"""

import functools
import gc
import hashlib
import logging
import threading
import types
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from argbest.jit import extensions
from argbest.jit.objects import Growing as Growing
from argbest.jit.objects import Image
from argbest.jit.objects import Jitable as Jitable
from argbest.jit.objects import clear as clear
from argbest.jit.objects import flags as flags
from argbest.jit.objects import integers as integers
from argbest.jit.objects import make_room as make_room
from argbest.jit.objects import overwrite as overwrite
from argbest.jit.sources import is_unchanged, origin
from argbest.jit.sources import source_digest as source_digest
from argbest.jit.waiting import in_threads

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])

_WIDEST = 2**14  # Lanes in a slice, which bounds the memory of NumPy's temporary arrays.
_EACH_PULL = ("select", "reserve", "observe")  # A call would cost much beside their own work.
_NOT_KEPT = "cannot be kept for next time (is NUMBA_CACHE_DIR a folder that you can write to?)"

_log = logging.getLogger("argbest")
_lock = threading.RLock()
_waiting: list[Any] = []
_classes: set[type] = set()
_allocating: set[Any] = set()
_stand_ins: dict[Any, Any] = {}
_compiled: dict[tuple[Any, ...], Any] = {}


def jitable(item: _T) -> _T:
    """Let compiled code call this function, or the public methods of this NamedTuple class."""
    if isinstance(item, type):
        _classes.add(item)
    else:
        _waiting.append(item)
    return item


def allocating(function: _F) -> _F:
    """Like `jitable`, for a function that makes temporary arrays, or that returns a view.

    Marked functions may return new arrays to each other, and to no others.
    """
    _allocating.add(function)
    return jitable(function)


def compiled_as(stand_in: Callable[..., Any]) -> Callable[[_F], _F]:
    """Like `allocating`, but compiled code calls a stand-in, which must give the same results."""

    def mark(function: _F) -> _F:
        _stand_ins[function] = stand_in
        return allocating(function)

    return mark


def lanes(count: int) -> Any:
    """Loop over `count` indices: one by one when compiled, and in long slices when not.

    For bodies that work index by index with + - * /, abs, np.sqrt, np.minimum and np.maximum,
    whose results are the same either way. Interpreted, they then run at NumPy's speed.
    """
    if count <= _WIDEST:
        return (slice(0, count),)
    return [slice(start, min(start + _WIDEST, count)) for start in range(0, count, _WIDEST)]


def shifted(index: Any, by: int) -> Any:
    """Within `lanes`, return the index that is so much later."""
    return slice(index.start + by, index.stop + by)


def crosswise(values: Any) -> Any:
    """In `lanes` within `lanes`, set the inner values against every one of the outer."""
    return values[:, None]


def summed(terms: Any) -> Any:
    """Within `lanes`, return what these terms add to a total: compiled, there is only one."""
    return terms.sum(axis=-1)


def preceding(terms: Any) -> Any:
    """Within `lanes`, return what each term's predecessors have yet to add to a running total."""
    return terms.cumsum() - terms


def smaller(first: Any, second: Any) -> Any:
    """Return `np.minimum` of numbers that are not NaN. Compiled, it is one instruction."""
    return np.minimum(first, second)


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


@jitable
def first_above(ordered: Any, target: float) -> int:
    """Return the place of the first value above a target, or else the last, by bisection."""
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low


def is_jitable(value: Any) -> bool:
    """Tell whether compiled code can take this value, and run any methods that it has."""
    if isinstance(value, Jitable):
        return value.__compiles__ and all(map(is_jitable, vars(value).values()))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        is_marked = type(value) in _classes or not extensions.public_methods(value.__class__)
        return is_marked and all(map(is_jitable, value))
    return isinstance(value, int | float | np.number | np.bool_ | np.ndarray)


def compiled(function: _F, *arguments: Any, subject: str = "") -> _F:
    """Return a jitable function compiled for arguments like these. It releases the GIL.

    The function returns numbers or nothing; results of any size go into arrays passed in.
    `subject` tells users what they are waiting for, if it is not in the cache.

    The function comes back as it is under NUMBA_DISABLE_JIT=1, or with a warning if numba cannot
    be imported, or is a version that we have not tested and fails.
    """
    if (numba := _numba()) is None:
        return function
    _, layouts, plain = _laid_out(arguments)
    key = (function, numba.typeof(plain), layouts)
    if not subject:
        learns = ".learners." in type(arguments[0]).__module__
        subject = "the learner" if learns else "the solver"

    def build() -> None:
        with _lock:
            if key in _compiled:
                return
            try:
                _compiled[key] = functools.partial(_call, _compile(*key, subject), layouts)
            except Exception as error:
                if numba.version_info.short <= extensions.NEWEST_TESTED:
                    raise
                _warn_slow(f"numba {numba.__version__} is untested, and failed", error)
                _compiled[key] = function

    if key not in _compiled:
        in_threads([build])
    return _compiled[key]


def _laid_out(arguments: tuple[Any, ...]) -> tuple[list[Image], Any, tuple[Any, ...]]:
    """Return the objects' images, each argument's layout if any, and what numba is to be given."""
    images = [Image(each) if isinstance(each, Jitable) else None for each in arguments]
    plain = (image.words if image else each for image, each in zip(images, arguments, strict=True))
    return [*filter(None, images)], tuple(each and each.layout for each in images), tuple(plain)


def _call(dispatcher: Any, expected: Any, *arguments: Any) -> Any:
    images, layouts, plain = _laid_out(arguments)
    if layouts != expected:
        raise TypeError("The code was compiled for an object with other kinds of parts.")
    try:
        return dispatcher(plain)
    finally:
        for image in images:
            image.write_back()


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
_lend: Any = None


def _entry(arguments: Any) -> Any:
    """The one frame that counts references, so that numba releases what it unboxed."""
    return _target(*_lend(arguments))


def _compile(function: Any, signature: Any, layouts: Any, subject: str) -> Any:
    """Compile under a name of its own for each function, signature, processor and source.

    numba names a cache file after the function, watches only the file that defines it, and can
    mix up the code that two processes save at once, as machines that share a folder may.
    """
    import numba
    from numba.core import event

    from argbest.jit import sampling, shortcuts
    from argbest.jit.references import Reference, lender

    sampling.enable()
    kinds = signature, _classes_in(signature), [each and Reference(each) for each in layouts]
    spelling = f"{origin(function)}{kinds}{extensions.machine()}"
    stamp = hashlib.sha256(spelling.encode()).hexdigest()[:20]
    version = f"source_{source_digest()[:20]}"
    names = {"__name__": __name__, "_target": function, "_lend": lender(layouts)}
    twin = types.FunctionType(_entry.__code__, names)
    twin.__qualname__ = f"{version}_{function.__name__}_{stamp}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True)(twin)
    kept = is_unchanged() and extensions.enable_cache(dispatcher, version)

    class NotInCache(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is dispatcher:
                again = "happens once" if kept else _NOT_KEPT
                _log.info("Compiling %s. This takes some seconds, and %s.", subject, again)
                _teach_numba(function)

        def on_end(self, ended: Any) -> None:
            pass

    collects = gc.isenabled()
    gc.disable()  # Compiling makes millions of objects, and collections among them free few.
    try:
        with (
            event.install_listener("numba:compile", NotInCache()),
            shortcuts.inner_functions_as_ir(),
        ):
            shortcuts.on_a_deep_stack(dispatcher.compile, (signature,))
    finally:
        if collects:
            gc.enable()
    dispatcher.disable_compile()
    return dispatcher


def _classes_in(kind: Any) -> str:
    """Name the classes within a numba type in full, since two may share a short name."""
    import numba

    if not isinstance(kind, numba.types.BaseTuple):
        return ""
    own = origin(kind.instance_class) if hasattr(kind, "instance_class") else ""
    return own + "".join(map(_classes_in, kind))


def _teach_numba(function: Any) -> None:
    """Let compiled code call this function, and all that have been marked."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()
    extensions.enable_methods(_register)
    extensions.enable_lanes(lanes, shifted, crosswise, summed, preceding, smaller)
    _register(function)
    while _waiting:
        _register(_waiting.pop())


@functools.cache
def _register(function: Any) -> None:
    options = {"_nrt": function in _allocating, "forceinline": function.__name__ in _EACH_PULL}
    source = _stand_ins.get(function, function)
    extensions.enable_calls(function, source, error_model="numpy", **options)
