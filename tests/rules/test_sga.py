import numpy as np
from contract import RuleContract
from principal import spec_for


class TestSga(RuleContract):
    spec = spec_for({"name": "sga"}, {"W": 0.005})

    def changes(self, state, x, random):
        y = state["W"] @ x
        Y = np.outer(y, y)
        return {"W": np.outer(y, x) - (np.tril(Y) + np.tril(Y, -1)) @ state["W"]}
