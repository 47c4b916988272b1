"""The machine code keeps to the CPU that Numba's variables name."""

import os
import platform
import subprocess
import sys

import pytest

ASSEMBLY = """
from trials import Trial, written
from negfb_cli.compile.backend.emitting import emit
from negfb_cli.compile.translation import learning_program
from negfb_cli.kernels import machine_code

trial = Trial(written("y = W @ x\\ndW = outer(y, x - W.T @ y)", 16, 4))
for lanes in 1, 8:
    text = emit(learning_program(trial.equations, trial.mode), machine_code.cpu().register, lanes)
    print(machine_code.target().emit_assembly(machine_code.optimised(text)))
"""


def assembly_for(cpu):
    variables = {"NUMBA_CPU_NAME": cpu, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", ASSEMBLY]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 CPU")
def test_code_for_haswell_uses_avx2_and_nothing_wider():
    text = assembly_for("haswell")
    assert "%ymm" in text and "%zmm" not in text and "%k1" not in text
    assert "vfmadd" in text


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 CPU")
def test_a_cpu_without_fused_multiply_adds_does_not_emulate_them():
    text = assembly_for("sandybridge")
    assert "vmulpd" in text and "fma" not in text
