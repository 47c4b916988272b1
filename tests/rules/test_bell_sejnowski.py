import numpy as np
from contract import RuleContract
from ica import mixed, quartic


class TestBellSejnowski(RuleContract):
    spec = mixed({"name": "bell-sejnowski", "prior": "quartic"}, "uniform", rate={"W": 2e-3})

    def changes(self, state, x, random):
        W = state["W"]
        return {"W": np.linalg.inv(W).T - np.outer(quartic(W @ x)[1], x)}
