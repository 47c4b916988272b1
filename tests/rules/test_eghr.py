import numpy as np
import pytest
from contract import RuleContract
from ica import laplace, mixed
from support import outcome, values


class TestEghr(RuleContract):
    spec = mixed({"name": "eghr", "prior": "laplace"}, rate={"W": 1e-3})

    def changes(self, state, x, random):
        z, g = laplace(state["W"] @ x)
        return {"W": (1 + 3 - z.sum()) * np.outer(g, x)}


@pytest.mark.parametrize("e0", [2, 8])
def test_e0_sets_only_the_scale(e0):
    result = outcome(TestEghr.spec, {"rule.e0": e0, "schedule.rate": 5e-4, "schedule.steps": 3e5})
    gains = values(result, "final/filter") @ values(result, "input/mixing")
    assert result.verdict == "reached"
    np.testing.assert_allclose(np.abs(gains).max(axis=1), e0 / 4, rtol=0.05)


@pytest.mark.parametrize("scale", [0, 1, 1.5])
def test_cost_at_multiples_of_the_solution(scale):
    # E is then `scale` times a sum of three unit exponentials, of mean and variance 3.
    start = {"W": {"kind": "identity", "scale": scale}}
    changes = {"input.mixing": None, "rule.init": start, "record.metrics": ["cost"]}
    cost = values(outcome(TestEghr.spec, changes | {"schedule.steps": 1}), "curves/cost")[0]
    assert cost == pytest.approx((3 * scale**2 + (3 * scale - 4) ** 2) / 2, rel=0.05)


def test_spare_outputs_repeat_a_source():
    result = outcome(TestEghr.spec, {"input.sources.0.count": 2, "input.mixing.channels": 3})
    assert result.verdict == "reached"
    assert values(result, "curves/source_correlation")[-1].min() > 0.99


def test_fewer_outputs_than_sources_need_light_tails():
    light, heavy = (
        outcome(mixed({"name": "eghr", "outputs": 2}, kind, steps=3e5, condition=1))
        for kind in ("uniform", "laplace")
    )
    assert light.verdict == "reached"
    assert np.sum(values(light, "curves/source_correlation")[-1] > 0.99) == 2
    assert heavy.verdict == "unpredicted" and "fewer outputs" in heavy.cause
    assert values(heavy, "curves/amari_index")[-1] > 0.1
