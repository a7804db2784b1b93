"""Random variates that compiled code takes from NumPy's own C functions.

Write `binomial(rng, n, p)` for `rng.binomial(n, p)`, and so on. The draws are the same, but numba
would compile its own copy of each sampler, which takes up to a second.
"""

import ctypes
import functools
from typing import Any

from numpy.random import Generator, _generator, default_rng

binomial = Generator.binomial
poisson = Generator.poisson
standard_exponential = Generator.standard_exponential
standard_gamma = Generator.standard_gamma
standard_normal = Generator.standard_normal

# numba's names for the fields of NumPy's `bitgen_t`. No sampler uses the last, for raw output.
_BITGEN = "state", *(f"fnptr_next_{kind}" for kind in ("uint64", "uint32", "double", "uint64"))
_BINOMIAL_WORDS = 32  # Room for the `binomial_t` of numpy/random/distributions.h, which has 17.


@functools.cache
def enable() -> None:
    """Teach numba these functions, and tell its linker where they are."""
    from numba import float64, int64

    _enable(binomial, int64, int64, float64)
    _enable(poisson, int64, float64)
    _enable(standard_exponential, float64)
    _enable(standard_gamma, float64, float64)
    _enable(standard_normal, float64)


def _enable(method: Any, result: Any, *parameters: Any) -> None:
    from llvmlite import binding, ir
    from numba import typeof, types
    from numba.core import cgutils
    from numba.core.typing.templates import infer_global, make_concrete_template
    from numba.extending import lower_builtin

    name, kinds = f"random_{method.__name__}", (typeof(default_rng(0)), *parameters)
    found = ctypes.CDLL(_generator.__file__)[name]
    binding.add_symbol(f"numpy_{name}", ctypes.cast(found, ctypes.c_void_p).value)
    infer_global(method, types.Function(make_concrete_template(name, method, [result(*kinds)])))

    @lower_builtin(method, *kinds)  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rng, *given = values
        inner = context.make_helper(builder, kinds[0], rng).bit_generator
        source = context.make_helper(builder, typeof(default_rng(0).bit_generator), inner)
        bitgen = cgutils.pack_array(builder, [getattr(source, field) for field in _BITGEN])
        if method is binomial:  # In C it takes p, then n, then working space.
            space = ir.ArrayType(cgutils.intp_t, _BINOMIAL_WORDS)
            given = [*given[::-1], cgutils.alloca_once_value(builder, space(None))]
        given = [cgutils.alloca_once_value(builder, bitgen), *given]
        kind = ir.FunctionType(context.get_value_type(result), [each.type for each in given])
        function = cgutils.get_or_insert_function(builder.module, kind, f"numpy_{name}")
        return builder.call(function, given)
