"""Turning LLVM modules into machine code for this CPU, and linking it into the process."""

import functools
from typing import Any

import llvmlite
from llvmlite import binding as llvm

_engines: list[Any] = []  # Code is unmapped when its engine is collected.


@functools.cache
def host() -> tuple[str, str, str, str]:
    """All that decides whether cached code suits this process."""
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features, llvmlite.__version__


def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features, _ = host()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu=cpu, features=features, opt=3, jit=True)


def assemble(module: Any) -> bytes:
    return bytes(_target().emit_object(module))


def link(code: bytes, symbol: str) -> int:
    """Load an object file, and return the address of one of its functions."""
    target = _target()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(symbol))
