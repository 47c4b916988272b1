import numpy as np
from contract import RuleContract


class TestSubspace(RuleContract):
    spec = {
        "rule": {"name": "subspace", "outputs": 3},
        "input": {
            "sources": {"kind": "gaussian", "variances": [5, 3, 2, 0.6, 0.3, 0.1]},
            "mixing": {"kind": "orthogonal"},
        },
        "schedule": {
            "steps": 40_000,
            "rate": {"W": 0.005},
            "decay": {"kind": "inverse-time", "steps": 1000},
        },
    }

    def changes(self, state, x, random):
        y = state["W"] @ x
        return {"W": np.outer(y, x) - np.outer(y, y) @ state["W"]}
