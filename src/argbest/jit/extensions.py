"""What numba is taught here. Only this and `references.py` lean on its internals."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

NEWEST_TESTED = (0, 68)
_SHORTCUT_VERSIONS = ((0, 68),)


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

    class Cache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, *arguments: Any) -> Any:
            try:
                return super().load_overload(*arguments)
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
    from numba.extending import overload

    overload(lanes, strict=False)(lambda count: lambda count: range(count))
    overload(shifted, strict=False)(lambda index, by: lambda index, by: index + by)
    overload(crosswise, strict=False)(lambda value: lambda value: value)
    overload(summed, strict=False)(lambda term: lambda term: term)
    overload(preceding, strict=False)(lambda term: lambda term: 0.0)
    overload(smaller, strict=False)(lambda a, b: lambda a, b: a if a < b else b)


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

    class Methods(AttributeTemplate):  # type: ignore[misc]
        def generic_resolve(self, owner: Any, name: str) -> Any:
            if name not in (methods := public_methods(owner.instance_class)):
                return None
            register(methods[name])
            self.context.refresh()

            class Call(AbstractTemplate):  # type: ignore[misc]
                key = (enable_methods, name)

                def generic(self, arguments: Any, keywords: Any) -> Any:
                    if keywords:
                        return None
                    return resolve(self.context, name, (owner, *arguments))[1].as_method()

            lower(name)
            return kinds.BoundFunction(Call, owner)

    for kind in (kinds.BaseNamedTuple, Reference):
        infer_getattr(type("Methods", (Methods,), {"key": kind}))


@functools.cache
def inner_options() -> dict[str, Any]:
    """Leave inner functions as LLVM IR, to be optimised and emitted once, within their caller.

    numba otherwise does both for every function with all its callees, at every level of nesting,
    which doubles the time to compile. Only versions of numba known to allow it take the shortcut.
    """
    import numba
    from numba.core import codegen, compiler

    if numba.version_info.short not in _SHORTCUT_VERSIONS:
        return {}

    class Unloaded:
        """A code generator whose engine never sees the function."""

        def __init__(self, real: Any) -> None:
            self._real = real

        def __getattr__(self, name: str) -> Any:
            return getattr(self._real, name)

        def set_env(self, *_: Any) -> None:
            pass

    class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalize_dynamic_globals()
            self._finalized = True

        def get_pointer_to_function(self, name: str) -> int:
            self._ensure_finalized()
            return 0

        @property
        def codegen(self) -> Unloaded:
            return Unloaded(self._codegen)

    class Inner(compiler.Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
            return super().compile_extra(function)

    return {"pipeline_class": Inner}
