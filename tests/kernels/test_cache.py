"""The cache of machine code never gives stale or damaged code."""

import math

import numpy as np
import pytest

from negfb_cli.base.refusal import Refusal
from negfb_cli.kernels import native
from negfb_cli.kernels.marking import kernel

SOURCE = """
CONSTANT = {constant}

@kernel
def helper(x):
    return x {operator} CONSTANT

def entry(out):
    out[0] = helper(out[0])
"""


def evaluate(constant, operator):
    namespace = {"kernel": kernel, "__name__": __name__}
    exec(SOURCE.format(constant=constant, operator=operator), namespace)
    out = np.array([3.0])
    native.Native(namespace["entry"])(out)
    return out[0]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "cache_path", lambda name: tmp_path / name)
    return tmp_path / "kernels"


def test_an_edit_to_a_helper_or_a_constant_is_seen(cache):
    edits = (2, "+"), (2, "*"), (5, "*"), (2, "+")
    assert [evaluate(*edit) for edit in edits] == [5, 6, 15, 5]
    assert len(list(cache.iterdir())) == 3


def test_a_change_of_library_function_is_seen(cache):
    for function in math.tanh, math.exp:
        namespace = {"g": function, "__name__": __name__}
        exec("def entry(out):\n    out[0] = g(out[0])", namespace)
        out = np.ones(1)
        native.Native(namespace["entry"])(out)
        assert out[0] == pytest.approx(function(1))


def test_damaged_code_is_compiled_again(cache):
    evaluate(2, "+")
    (file,) = cache.iterdir()
    file.write_bytes(file.read_bytes()[:200])
    assert evaluate(2, "+") == 5


def test_a_kernel_that_allocates_is_refused(cache):
    def entry(out):
        out[0] = (out * 2).sum()

    with pytest.raises(Refusal, match="cannot be compiled"):
        native.Native(entry)(np.ones(2))
