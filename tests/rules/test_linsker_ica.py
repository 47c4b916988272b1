import numpy as np
from contract import RuleContract
from ica import laplace, mixed
from support import outcome


class TestLinskerIca(RuleContract):
    spec = mixed(
        {"name": "linsker-ica", "prior": "laplace", "tau": 1.5}, rate={"W": 1e-3, "Q": 1e-2}
    )

    def changes(self, state, x, random):
        u, Q = state["W"] @ x, state["Q"]
        for _ in range(20):
            state["v"] += (-state["v"] + u + Q @ state["v"]) / 1.5
        return {
            "Q": -Q + np.eye(3) - 0.3 * np.outer(u, u),
            "W": np.outer(0.3 * state["v"] - laplace(u)[1], x),
        }


def test_lag_is_named_as_the_cause_of_failure():
    result = outcome(TestLinskerIca.spec, {"rule.iterations": 1})
    assert result.verdict != "reached"
    assert "raise iterations" in result.cause
