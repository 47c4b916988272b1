"""The few operations that Numba lacks, as LLVM instructions."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from negfb_cli.kernels import memory
from negfb_cli.kernels.vector_code import Memory, Value

WORDS = types.Array(types.float64, 1, "C")


def _array(context: Any, builder: Any, kind: Any, pointer: Any, shape: list[Any]) -> Any:
    """A C-contiguous array of the Numba type `kind` over memory that it does not own."""
    item_size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    strides = [cgutils.intp_t(item_size)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(pointer, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None
    )
    return array._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def array_at(typing: Any, pointer: Any, shape: Any) -> Any:
    """As `numba.carray`, which needs the runtime that kernels do without."""
    kind = types.Array(pointer.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _array(context, builder, kind, values[0], cgutils.unpack_tuple(builder, values[1]))

    return kind(pointer, types.UniTuple(types.intp, len(shape))), generate


def _working_copy(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind,) = signature.args
    original = context.make_array(kind)(context, builder, values[0]).data
    copy = cgutils.alloca_once(builder, context.get_data_type(kind.dtype))
    copy.align = 64
    cgutils.raw_memcpy(builder, copy, original, cgutils.intp_t(1), kind.dtype.size)
    return _array(context, builder, kind, copy, [cgutils.intp_t(1)])


def _words(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind,) = signature.args
    data = context.make_array(kind)(context, builder, values[0]).data
    return _array(context, builder, WORDS, data, [cgutils.intp_t(kind.dtype.size // 8)])


type_callable(memory.working_copy)(lambda context: lambda records: records)
lower_builtin(memory.working_copy, types.Array)(_working_copy)
type_callable(memory.words)(lambda context: lambda records: WORDS)
lower_builtin(memory.words, types.Array)(_words)


def emitted(emit: Callable[..., None]) -> Any:
    """A function written in `vector_code`, as one that Numba can call with a tuple of arguments."""

    def operand(context: Any, builder: Any, kind: Any, value: Any) -> Memory | Value | None:
        if isinstance(kind, types.NoneType | types.Omitted):
            return None
        if not isinstance(kind, types.Array):
            common = types.intp if isinstance(kind, types.Integer) else types.float64
            return Value(builder, context.cast(builder, value, kind, common))
        rows, width = kind.shape if kind.ndim == 2 else (1, 0)
        return Memory(
            builder, context.make_array(kind)(context, builder, value).data, rows, width, width
        )

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        emit(*(operand(context, builder, kind, value) for kind, value in pairs))
        return context.get_dummy_value()

    return intrinsic(lambda typing, arguments: (types.none(arguments), generate))


LOWERED = [memory.working_copy, memory.words]
