"""Work that numba can be spared. Only the versions of numba known to allow it take these shortcuts.

Left alone, numba optimises and emits every function together with all its callees, at every level
of nesting. Here inner functions stay as LLVM IR, which is linked, optimised and emitted once.
This module imports numba.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numba
from numba.core import codegen, compiler_lock, registry, targetconfig

ALLOWED = numba.version_info.short in ((0, 68),)


@contextlib.contextmanager
def inner_functions_as_ir() -> Iterator[None]:
    """Meanwhile, a function that Python cannot call gets no machine code of its own."""
    generator = registry.cpu_target.target_context.codegen()

    def create_library(name: str) -> Any:
        flags = targetconfig.ConfigStack.top_or_none()
        is_inner = flags is not None and flags.no_cpython_wrapper
        return (_Inner if is_inner else codegen.JITCodeLibrary)(generator, name)

    with compiler_lock.global_compiler_lock:  # So nobody else's code is compiled in this way.
        if ALLOWED:
            generator.create_library = create_library
        try:
            yield
        finally:
            vars(generator).pop("create_library", None)


class _Inner(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's IR, with a list of its callees' libraries."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return _Unloaded(self._codegen)

    def _get_module_for_linking(self) -> Any:
        """Return the function with all that it calls, for an outer function to take in."""
        reached: list[Any] = [self]
        for library in reached:
            for callee in library._linking_libraries:
                if callee not in reached:
                    reached.append(callee)
        whole = _linked([each._final_module for each in reached if isinstance(each, _Inner)])
        for finished in (each for each in reached if not isinstance(each, _Inner)):
            whole.link_in(finished._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # Dropped, once it is inlined everywhere.
        return whole


class _Unloaded:
    """A code generator whose engine never sees the function."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, *_: Any) -> None:
        pass


def _linked(modules: list[Any]) -> Any:
    """Link copies of modules by halves, since each link reads the whole of its destination."""
    if len(modules) == 1:
        return modules[0].clone()
    whole = _linked(modules[::2])
    whole.link_in(_linked(modules[1::2]))
    return whole


def on_a_deep_stack(function: Any, *arguments: Any) -> Any:
    """Call a function with half a megabyte of the interpreter's stack ready for it.

    CPython maps that stack in pieces of 16 KB, and unmaps each as soon as it is left. The deep
    recursion of numba would do that all the time. A large frame gets a piece of twice its size.
    """
    return function(*arguments)


on_a_deep_stack.__code__ = on_a_deep_stack.__code__.replace(co_stacksize=2**16)
