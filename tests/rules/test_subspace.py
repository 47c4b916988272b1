import numpy as np
from contract import RuleContract
from principal import spec_for


class TestSubspace(RuleContract):
    spec = spec_for({"name": "subspace"}, {"W": 0.005})

    def changes(self, state, x, random):
        y = state["W"] @ x
        return {"W": np.outer(y, x) - np.outer(y, y) @ state["W"]}
