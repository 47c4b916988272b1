import numpy as np
from contract import RuleContract
from ica import laplace, mixed
from support import outcome


class TestCichocki(RuleContract):
    spec = mixed({"name": "cichocki", "prior": "laplace"}, rate={"W": 1e-3})

    def changes(self, state, x, random):
        u = state["W"] @ x
        return {"W": np.eye(3) - np.outer(laplace(u)[1], u)}


def test_a_negative_definite_solution_is_unstable():
    start = {"W": {"kind": "identity", "scale": -1.5}}
    result = outcome(TestCichocki.spec, {"rule.init": start, "input.mixing": None})
    assert result.verdict != "reached"
    assert "positive definite" in result.cause
