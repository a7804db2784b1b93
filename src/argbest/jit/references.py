"""How compiled code reaches a `Jitable` object: by the address of its image.

numba would copy every array of a tuple into each call, and count references to each. For a
learner that is most of the code to compile. This module imports numba.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.np.numpy_support import from_dtype

from argbest.jit import objects
from argbest.jit.objects import Layout, OutOfRoomError, variables
from argbest.jit.sources import origin


class Reference(types.Type):  # type: ignore[misc]
    """The type of an object that is laid out so."""

    def __init__(self, layout: Layout) -> None:
        self.instance_class, self.variables = layout.cls, variables(layout.cls)
        self.words = layout.words
        self.parts = {name: (word, _type_of(kind)) for name, word, kind in layout.parts}
        digest = hashlib.sha256(f"{origin(layout.cls)}{self.parts}".encode()).hexdigest()
        super().__init__(f"{layout.cls.__name__}_{digest[:20]}")

    def address(self, context: Any, builder: Any, start: Any, name: str) -> Any:
        """Return a pointer to one part."""
        word, kind = self.parts[name]
        if name in self.variables:  # They change, so they are not reached through the argument.
            start = builder.load(builder.bitcast(start, start.type.as_pointer()))
        address = cgutils.gep_inbounds(builder, start, word)
        if isinstance(kind, Reference):
            return address
        return builder.bitcast(address, context.get_data_type(kind).as_pointer())


def _type_of(kind: Any) -> Any:
    if isinstance(kind, Layout):
        return Reference(kind)
    return types.Array(from_dtype(kind[0]), *kind[1:]) if type(kind) is tuple else typeof(kind())


@extending.register_model(Reference)
class _Address(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, cgutils.intp_t.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # Nothing read through it changes during a call.
        value.attributes.dereferenceable = 8 * self.fe_type.words  # So loads may leave loops.
        value.attributes.align = 8
        return value


@extending.infer_getattr
class _Parts(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, owner: Reference, name: str) -> Any:
        return owner.parts[name][1] if name in owner.parts else None


@extending.lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, owner: Reference, start: Any, name: str) -> Any:
    kind, address = owner.parts[name][1], owner.address(context, builder, start, name)
    if isinstance(kind, Reference):
        return address
    value = context.unpack_value(builder, kind, address)
    if isinstance(kind, types.Array):  # With its owner plainly null, no reference is counted.
        return builder.insert_value(value, cgutils.voidptr_t(None), 0)
    return value


@extending.lower_setattr_generic(Reference)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, kind = signature.args
    if name not in owner.variables:
        raise TypeError(f"{owner.instance_class.__name__} gives {name} no first value.")
    context.pack_value(builder, kind, values[1], owner.address(context, builder, values[0], name))


def lender(layouts: Sequence[Layout | None]) -> Any:
    """Return a compiled function that turns the images among some arguments into references."""

    def lend(typing: Any, given: Any) -> Any:
        lent = types.Tuple([Reference(at) if at else given[i] for i, at in enumerate(layouts)])

        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            parts = cgutils.unpack_tuple(builder, values[0])
            for i in (i for i, layout in enumerate(layouts) if layout):
                parts[i] = context.make_array(given[i])(context, builder, parts[i]).data
            context.nrt.incref(builder, lent, whole := context.make_tuple(builder, lent, parts))
            return whole

        return lent(given), write

    return extending.intrinsic(lend)


class _Stretch(NamedTuple):
    """The memory of an array, or of a variable."""

    address: Any
    size: Any
    can_change: bool = True
    first: Any = None  # A variable's first value.


def _state(context: Any, builder: Any, kind: Any, value: Any) -> Iterator[_Stretch]:
    if isinstance(kind, types.Array):
        assert kind.layout == "C" or not kind.mutable
        array = context.make_array(kind)(context, builder, value)
        yield _Stretch(array.data, builder.mul(array.nitems, array.itemsize), kind.mutable)
    for name, (_, own) in kind.parts.items() if isinstance(kind, Reference) else ():
        if name in kind.variables:
            first = context.get_data_type(own)(kind.variables[name] + 0)
            address = kind.address(context, builder, value, name)
            yield _Stretch(address, cgutils.intp_t(8), first=first)
        else:
            yield from _state(context, builder, own, _get(context, builder, kind, value, name))


extending.type_callable(objects.clear)(lambda context: lambda whole: types.none)
extending.type_callable(objects.overwrite)(lambda context: lambda target, source: types.none)


@extending.lower_builtin(objects.clear, Reference)  # type: ignore[untyped-decorator]
def _clear(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for stretch in _state(context, builder, signature.args[0], values[0]):
        if stretch.first is not None:
            builder.store(stretch.first, stretch.address)
        elif stretch.can_change:
            cgutils.memset(builder, stretch.address, stretch.size, 0)
    return context.get_dummy_value()


@extending.lower_builtin(objects.overwrite, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _overwrite(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    states = (_state(context, builder, *each) for each in zip(signature.args, values, strict=True))
    for target, source in zip(*states, strict=True):
        if target.can_change:
            cgutils.raw_memcpy(builder, target.address, source.address, target.size, 1)
    return context.get_dummy_value()


@extending.overload(objects.make_room, strict=False, jit_options={"_nrt": False})  # type: ignore[untyped-decorator]
def _make_room(whole: Any) -> Any:
    def require_room(whole: Any) -> None:
        if whole.is_full():
            raise OutOfRoomError

    return require_room
