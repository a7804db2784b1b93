"""What numba is taught here. Only this folder leans on its internals."""

import contextlib
import functools
import inspect
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

NEWEST_TESTED = (0, 68)


def machine() -> str:
    """Name the compiler, and the processor that it writes code for."""
    import numba
    from numba.core.registry import cpu_target

    return f"{numba.__version__}{cpu_target.target_context.codegen().magic_tuple()}"


def enable_cache(dispatcher: Any, version: str) -> bool:
    """Keep a function's code on disk, and tell whether there is a folder to keep it in.

    A damaged file or a full disk costs only a compilation. Saving deletes the files of other
    versions of the source, which nothing will load again.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    from argbest.jit import shortcuts

    class Cache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            try:
                if shortcuts.ALLOWED:  # Loading needs the allocator, and none of the compiler.
                    rtsys.initialize(context)
                    return self._load_overload(signature, context)
                return super().load_overload(signature, context)
            except Exception:  # Unpickling damaged bytes can raise anything.
                with contextlib.suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any) -> None:
            with contextlib.suppress(OSError):
                super().save_overload(*arguments)
                for path in Path(self.cache_path).glob("*.source_*.nb[ic]"):
                    if version not in path.name:
                        path.unlink()

    try:
        dispatcher._cache = Cache(dispatcher.py_func)
    except RuntimeError:
        return False
    return True


@functools.cache
def enable_lanes(
    lanes: Any, shifted: Any, crosswise: Any, summed: Any, preceding: Any, smaller: Any
) -> None:
    """Make `lanes` a plain range in compiled code, whose helpers then meet single numbers."""
    from numba.core.registry import cpu_target
    from numba.core.typing.templates import infer_global
    from numba.extending import overload

    same = {lanes: range, shifted: operator.add, crosswise: operator.pos, summed: operator.pos}
    for ours, builtin in same.items():
        infer_global(ours, cpu_target.typing_context.resolve_value_type(builtin))
    overload(preceding, strict=False)(lambda term: lambda term: 0.0)
    overload(smaller, strict=False)(lambda a, b: lambda a, b: a if a < b else b)


def enable_calls(function: Any, source: Any, **options: Any) -> None:
    """Let compiled code call a function, whose source is compiled once for each signature.

    numba's own `register_jitable` compiles it again for callers with other options.
    """
    import numba
    from numba.core.typing.templates import AbstractTemplate, infer_global

    dispatcher = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(source)
    kind, known = numba.types.Dispatcher(dispatcher), dict[Any, Any]()

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if (given := (arguments, *keywords.items())) not in known:
                known[given] = kind.get_call_type(self.context, arguments, keywords)
            return known[given]

        def get_impl_key(self, signature: Any) -> Any:
            return dispatcher.get_overload(signature.args)

    infer_global(function, numba.types.Function(Call))


@functools.cache
def public_methods(cls: type) -> dict[str, Any]:
    """Return the methods that compiled code may call."""
    members = inspect.getmembers(cls)
    return {name: item for name, item in members if inspect.isfunction(item) and name[0] != "_"}


@functools.cache
def enable_methods(register: Callable[[Any], None]) -> None:
    """Teach numba that `value.method(x)` is `Class.method(value, x)`.

    numba's own `overload_method` would force one parameter list on all methods of one name.
    """
    from numba import types as kinds
    from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
    from numba.extending import infer_getattr, lower_builtin

    from argbest.jit.references import Reference

    def resolve(context: Any, name: str, arguments: Any) -> tuple[Any, Any]:
        function = context.resolve_value_type(getattr(arguments[0].instance_class, name))
        return function, function.get_call_type(context, tuple(arguments), {})

    @functools.cache
    def lower(name: str) -> None:
        @lower_builtin((enable_methods, name), kinds.VarArg(kinds.Any))  # type: ignore[untyped-decorator]
        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            code = context.get_function(*resolve(context.typing_context, name, signature.args))
            context.add_linking_libs(getattr(code, "libs", ()))
            return code(builder, values)

    @functools.cache
    def bind(context: Any, owner: Any, name: str, method: Any) -> Any:
        register(method)
        lower(name)
        context.refresh()

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = (enable_methods, name)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                if keywords:
                    return None
                return resolve(context, name, (owner, *arguments))[1].as_method()

        return kinds.BoundFunction(Call, owner)

    class Methods(AttributeTemplate):  # type: ignore[misc]
        def generic_resolve(self, owner: Any, name: str) -> Any:
            if name not in (methods := public_methods(owner.instance_class)):
                return None
            return bind(self.context, owner, name, methods[name])

    for kind in (kinds.BaseNamedTuple, Reference):
        infer_getattr(type("Methods", (Methods,), {"key": kind}))
