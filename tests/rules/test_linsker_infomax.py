import numpy as np
import pytest
from contract import RuleContract
from principal import spec_for
from support import outcome, values


class TestLinskerInfomax(RuleContract):
    spec = spec_for({"name": "linsker-infomax", "output_noise": 1.5}, {"W": 0.005, "Q": 0.02})

    def changes(self, state, x, random):
        y = state["W"] @ x
        ascent = np.linalg.solve(state["Q"] + 1.5 * np.eye(3), y)
        return {"W": np.outer(ascent, x), "Q": np.outer(y, y) - state["Q"]}

    def finish(self, state):
        state["W"] /= np.linalg.norm(state["W"], axis=1, keepdims=True)


@pytest.mark.parametrize("noise", [1, 2, 4])
def test_two_outputs_end_at_the_best_pair_of_angles(noise):
    spec = {
        "rule": {"name": "linsker-infomax", "output_noise": noise},
        "input": {"sources": {"kind": "gaussian", "variances": [4, 1]}},
        "schedule": {"steps": 5000, "mean_field": True},
    }
    result = outcome(spec)
    first, second = values(result, "final/W")
    assert abs(first @ second) == pytest.approx(min(1, noise * (1 - 1 / 4) / 2), abs=1e-6)

    angles = np.stack(np.meshgrid(*[np.linspace(0, np.pi, 361)] * 2), axis=-1)
    W = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    most = np.log2(np.linalg.det(np.eye(2) + W * [4, 1] @ W.mT / noise)).max() / 2
    assert -values(result, "curves/cost")[-1] == pytest.approx(most, abs=1e-4)
    assert -values(result, "theory/cost") == pytest.approx(most, abs=1e-4)
