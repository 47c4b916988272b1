"""Calling kernels from Python, through a cache of machine code.

Numba takes most of a second to import and its own cache misses edits to helpers, so it is loaded
only to compile. What it makes is kept as an object file, named by a hash of all that went in.
"""

import ctypes
import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from negfb_cli.base.files import cache_path, digest, file_digest, replacing
from negfb_cli.kernels.marking import FORMS, kernel

ENTRY = "negfb_entry"
CHECKSUM_BYTES = 32

# An array's type and all but its first length, which are compiled in; or float, or int.
Parameter = tuple[np.dtype[Any], tuple[int, ...]] | type


class Native:
    """A kernel that Python can call with C-contiguous arrays, floats and ints."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = kernel(function)
        self._compiled: dict[tuple[Parameter, ...], Callable[..., None]] = {}

    def __call__(self, *arguments: Any) -> None:
        parameters: list[Parameter] = []
        values: list[Any] = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                if not argument.flags.c_contiguous:
                    raise TypeError("kernels take C-contiguous arrays")
                parameters.append((argument.dtype, argument.shape[1:]))
                values += argument.ctypes.data, len(argument)
            else:
                parameters.append(float if isinstance(argument, float) else int)
                values.append(argument)
        signature = tuple(parameters)
        if signature not in self._compiled:
            self._compiled[signature] = self._load(signature)
        self._compiled[signature](*values)

    def _load(self, signature: tuple[Parameter, ...]) -> Callable[..., None]:
        from negfb_cli.kernels import machine_code

        ingredients = list(_ingredients(self.function, set()))
        name = digest(ingredients, signature, _compiler_digest(), machine_code.host())
        path = cache_path(f"kernels/{name}")
        code = _read(path)
        if code is None:
            from negfb_cli.kernels.compiler import compile_entry

            module, needs_numba = compile_entry(self.function, signature, ENTRY)
            code = machine_code.assemble(module)
            if not needs_numba:
                _write(path, code)
        return ctypes.CFUNCTYPE(None, *_c_types(signature))(machine_code.link(code, ENTRY))


def _c_types(signature: tuple[Parameter, ...]) -> Iterator[Any]:
    for parameter in signature:
        if isinstance(parameter, tuple):
            yield ctypes.c_void_p
        yield ctypes.c_double if parameter is float else ctypes.c_int64


def _read(path: Path) -> bytes | None:
    """The cached code, unless it is absent or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def _write(path: Path, code: bytes) -> None:
    try:
        with replacing(path) as temporary:
            temporary.write_bytes(hashlib.sha256(code).digest() + code)
    except OSError:
        pass  # A full or read-only cache costs only time.


def _ingredients(value: Any, seen: set[Any]) -> Iterator[object]:
    """The code and constants that a kernel's machine code depends on."""
    value = getattr(value, "py_func", value)  # of a helper that Numba has compiled
    if isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, int | float | str | np.generic):
        yield value
    elif isinstance(value, BuiltinFunctionType | np.ufunc):
        yield type(value).__name__, value.__name__
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        bodies: list[Any] = [form.body for form in FORMS.get(value, [])] or [value]
        for body in bodies:
            yield body.__qualname__, _source_digest(body.__code__)
            yield from _ingredients((body.__defaults__, *_used_by(body)), seen)


def _used_by(function: FunctionType) -> Iterator[object]:
    names = function.__code__.co_names
    for value in map(function.__globals__.get, names):
        yield value
        if isinstance(value, ModuleType):
            yield from map(vars(value).get, names)
    yield from (cell.cell_contents for cell in function.__closure__ or ())


def _source_digest(code: Any) -> object:
    """The loaded bytecode itself, as its file may have been edited since, or not exist."""
    constants = [_source_digest(c) if hasattr(c, "co_code") else c for c in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, constants


@functools.cache
def _compiler_digest() -> list[str]:
    return [file_digest(file) for file in sorted(Path(__file__).parent.rglob("*.py"))]
