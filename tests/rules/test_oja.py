import numpy as np
import pytest
from contract import RuleContract
from principal import spec_for
from support import spec_of


class TestOja(RuleContract):
    spec = spec_for({"name": "oja", "outputs": None}, {"W": 0.005})

    def changes(self, state, x, random):
        y = state["W"] @ x
        return {"W": np.outer(y, x) - y**2 * state["W"]}

    def test_refuses_several_outputs(self):
        with pytest.raises(ValueError, match="one output"):
            spec_of(self.spec, {"rule.outputs": 2})
