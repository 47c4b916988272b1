import numpy as np
import pytest
from contract import RuleContract
from support import outcome, values

SPEC = {
    "rule": {"name": "harpur", "outputs": 16},
    "input": {"sources": {"kind": "bars"}},
    "schedule": {"steps": 5000, "rate": {"W": 0.05}},
}


class TestHarpur(RuleContract):
    spec = SPEC
    blow_up = {"schedule.rate": 1e308}

    def changes(self, state, x, random):
        W, y = state["W"], np.zeros(16)
        for i in np.tile(np.flatnonzero(W.any(axis=1)), 10):
            y[i] = max(0, y[i] + W[i] @ (x - y @ W) / (W[i] @ W[i]))
        return {"W": np.outer(y, x - y @ W)}

    def finish(self, state):
        state["W"] = np.maximum(state["W"], 0)


@pytest.mark.parametrize("scale", [1e-8, 1e6])
def test_automatic_rate_finds_the_bars_at_any_scale(scale):
    changes = {"input.mixing": (scale * np.eye(64)).tolist(), "schedule.rate": None}
    assert values(outcome(SPEC, changes), "curves/bars_found")[[0, -1]].tolist() == [0, 16]


def test_without_rectification_no_bar_is_found():
    result = outcome(SPEC, {"rule.rectify_outputs": False, "rule.rectify_weights": False})
    assert values(result, "curves/bars_found")[-1] == 0
    assert "signed outputs or weights" in result.cause


@pytest.mark.parametrize(("outputs", "cause"), [(8, "needs an output"), (64, "into pieces")])
def test_an_unsuitable_number_of_outputs_is_named(outputs, cause):
    result = outcome(SPEC, {"rule.outputs": outputs, "schedule.steps": 20_000})
    assert result.verdict == "elsewhere"
    assert cause in result.cause


def test_bars_found_counts_each_bar_once_and_ignores_mixtures():
    pictures = np.zeros((16, 8, 8))
    pictures[0, 2] = pictures[1, 2] = 1  # the same row twice
    pictures[2, :, 5] = 1e-9  # a faint column
    pictures[3, :2] = 1  # two rows together
    changes = {"rule.init.W": pictures.reshape(16, 64).tolist(), "schedule.steps": 1}
    assert values(outcome(SPEC, changes), "curves/bars_found")[0] == 2
