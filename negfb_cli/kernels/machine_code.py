"""Machine code for this CPU: making it from LLVM's text, keeping it, and linking it in."""

import functools
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import llvmlite
from llvmlite import binding as llvm

from negfb_cli.base.code import numba_settings
from negfb_cli.base.files import cache_path, digest, replacing

ENTRY, WORKSPACE = "negfb_entry", "negfb_workspace"
CHECKSUM_BYTES = 32
_MULTIPLY_ADD = """
declare double @llvm.fmuladd.f64(double, double, double)
define double @probe(double %a, double %b, double %c) {
  %result = call double @llvm.fmuladd.f64(double %a, double %b, double %c)
  ret double %result
}
"""

_engines: list[Any] = []  # Code is unmapped when its engine is collected.


class Cpu(NamedTuple):
    name: str
    features: str

    @property
    def register(self) -> int:
        """How many numbers the vector instructions take at a time."""
        return 8 if "+avx512f" in self.features else 4


@functools.cache
def cpu() -> Cpu:
    """This machine's, unless Numba's variables name another."""
    name = os.environ.get("NUMBA_CPU_NAME")
    own = "" if name else llvm.get_host_cpu_features().flatten()
    return Cpu(name or llvm.get_host_cpu_name(), os.environ.get("NUMBA_CPU_FEATURES", own))


@functools.cache
def target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    family = llvm.Target.from_triple(llvm.get_process_triple())
    return family.create_target_machine(cpu().name, cpu().features, opt=3, jit=True)


@functools.cache
def fuses_multiply_add() -> bool:
    """Whether the CPU has an instruction for it. A CPU's name alone says so only to LLVM."""
    assembly = target().emit_assembly(llvm.parse_assembly(_MULTIPLY_ADD))
    return "fmadd" in assembly


def optimised(text: str) -> Any:
    """The module, tidied. Its vectors are explicit, so LLVM is asked to find no more."""
    machine, module = target(), llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return module


def linked(identity: object, build: Callable[[], tuple[Any, bool]]) -> Callable[[str], int]:
    """The address of each symbol of some code, which is built only if the cache lacks it.

    `build` gives a module, and whether its code would hold in another process.
    """
    host = llvm.get_process_triple(), cpu(), llvmlite.__version__, numba_settings()
    path, code = cache_path(f"kernels/{digest(identity, host)}"), b""
    with suppress(OSError):
        code = path.read_bytes()
    if hashlib.sha256(code[CHECKSUM_BYTES:]).digest() != code[:CHECKSUM_BYTES]:
        module, lasting = build()
        code = target().emit_object(module)
        code = hashlib.sha256(code).digest() + code
        if lasting:
            with suppress(OSError), replacing(path) as temporary:  # A full cache costs only time.
                temporary.write_bytes(code)
    # An engine takes its target machine with it, so it gets a new one.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.__wrapped__())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code[CHECKSUM_BYTES:]))
    engine.finalize_object()
    _engines.append(engine)
    return lambda symbol: int(engine.get_global_value_address(symbol))
