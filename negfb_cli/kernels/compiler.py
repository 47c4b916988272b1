"""Compiling kernels with Numba. Imported only when the cache lacks one."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core.errors import NumbaError
from numba.extending import overload

from negfb_cli.base.refusal import Refusal
from negfb_cli.kernels import lowering
from negfb_cli.kernels.marking import FORMS, is_record
from negfb_cli.kernels.vector_forms import VECTOR_FORMS

# Sums may be reordered and fused, but NaN and infinity keep their meaning. Without Numba's
# runtime (`_nrt`) there is no allocation or reference counting to slow a loop down.
OPTIONS = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy", "_nrt": False}
NUMBA_SYMBOLS = ("numba", "NRT", "Py", "_Py")

# LLVM would copy the first pass of a loop and might round that copy differently, so that a result
# depended on where it was recorded or resumed.
llvm.set_option("", "-unroll-peel-max-count=0")

_registered: set[Callable[..., Any]] = set(lowering.LOWERED)


def compile_entry(
    function: Callable[..., None], signature: tuple[Any, ...], symbol: str
) -> tuple[Any, bool]:
    """An LLVM module whose C function `symbol` calls the kernel, and whether it needs Numba."""
    for general in FORMS.keys() - _registered:
        _register(general)
    entry, c_types = _entry(function, signature)
    try:
        compiled = numba.cfunc(numba.void(*c_types), **OPTIONS)(entry)
    except NumbaError as error:
        raise Refusal(f"a kernel cannot be compiled. Numba says:\n{error}") from None
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = symbol
    needed = [each.name for each in module.functions if each.is_declaration]
    return module, any(name.startswith(NUMBA_SYMBOLS) for name in needed)


def _register(general: Callable[..., Any]) -> None:
    def choose(*types: Any, **named: Any) -> Any:
        given = list(inspect.signature(general).bind(*types, **named).arguments.values())
        if emit := _vector_form(general, given):
            names = ", ".join(inspect.signature(general).parameters)
            return eval(f"lambda {names}: emitted(({names},))", {"emitted": lowering.emitted(emit)})
        return next(form.body for form in FORMS[general] if form.suits(*given))

    options = OPTIONS | {"forceinline": True}
    overload(general, jit_options=options, strict=False)(functools.wraps(general)(choose))
    _registered.add(general)


def _vector_form(general: Callable[..., Any], types: list[Any]) -> Callable[..., None] | None:
    """A faster form, if there is one, all matrices have known shapes and all rows are dense."""
    emit, most = VECTOR_FORMS.get(general, (None, 0))
    for kind in types:
        if is_record(kind) or isinstance(kind, numba.types.Optional):
            return None
        if isinstance(kind, numba.types.Array):
            shaped = isinstance(kind, numba.types.NestedArray) and math.prod(kind.shape) <= most
            if kind.layout != "C" or kind.dtype != numba.float64 or not (shaped or kind.ndim == 1):
                return None
    return emit


def _entry(function: Callable[..., None], signature: tuple[Any, ...]) -> tuple[Any, list[Any]]:
    """A function of pointers and numbers that calls the kernel with arrays and numbers."""
    names, c_types, arguments = [], [], []
    for at, parameter in enumerate(signature):
        if isinstance(parameter, tuple):
            dtype, shape = parameter
            names += [f"pointer{at}", f"length{at}"]
            c_types += [numba.types.CPointer(numba.from_dtype(dtype)), numba.int64]
            arguments.append(f"array(pointer{at}, (length{at}, {', '.join(map(str, shape))}))")
        else:
            names.append(f"number{at}")
            c_types.append(numba.float64 if parameter is float else numba.int64)
            arguments.append(f"number{at}")
    source = f"lambda {', '.join(names)}: function({', '.join(arguments)})"
    return eval(source, {"function": function, "array": lowering.array_at}), c_types
