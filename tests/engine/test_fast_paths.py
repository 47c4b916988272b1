"""The fast paths of feedforward rules must give the plain loop's numbers."""

import numpy as np
import pytest
from support import assert_identical, outcome, spec_of, values

from negfb_cli.engine import mode, plan, simulation
from negfb_cli.plugin import hebb, matvec
from negfb_cli.rules.common import rule as catalogue
from negfb_cli.rules.subspace import Subspace


class Leaky(Subspace):
    """A feedforward rule with one matrix that decays, which no built-in one is."""

    feedforward = True

    @staticmethod
    def step(net, x, p, rate):
        matvec(net.W, x, net.y)
        hebb(net.W, net.y, x, rate.W, 0.7)


RULES = {
    "leaky": {"name": "leaky", "outputs": 3},
    "plumbley": {"name": "plumbley", "outputs": 3, "alpha": 0.5},
    "eghr": {"name": "eghr", "outputs": 3, "prior": "laplace"},
}
SCHEDULES = {
    "online": {"steps": 150, "rate": 0.002, "decay": {"kind": "geometric"}},
    "batches": {"steps": 20, "rate": 0.02, "batch_size": 9, "clip": 0.03},
}


def tree(rule, schedule):
    return {
        "rule": RULES[rule],
        "input": {"sources": {"kind": "laplace", "count": 6}},
        "schedule": SCHEDULES[schedule],
        "record": {"points": 7, "weights": True, "metrics": ["output_eigenvalues"]},
    }


@pytest.fixture(autouse=True)
def leaky(monkeypatch):
    monkeypatch.setitem(catalogue.RULES._entries, "leaky", Leaky)
    yield
    plan._plan.cache_clear()


@pytest.fixture
def use_panels(monkeypatch):
    def switch_on():
        monkeypatch.setattr(mode, "panel_length", lambda rule, data, plain: max(plain.batch, 8))
        plan._plan.cache_clear()

    return switch_on


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("rule", RULES)
def test_panels_match_the_plain_loop(rule, schedule, use_panels):
    plain = outcome(tree(rule, schedule))
    use_panels()
    assert plan.plan_run(spec_of(tree(rule, schedule))[0]).stages[0].mode.panel
    for path, (fast, _) in outcome(tree(rule, schedule)).arrays.items():
        np.testing.assert_allclose(fast, values(plain, path), rtol=1e-10, atol=1e-13, err_msg=path)


@pytest.mark.parametrize("rule", ["eghr", "leaky"])
def test_clipping_in_place_matches_clipping_the_sum(rule, monkeypatch):
    clipped = tree(rule, "online"), {"schedule.clip": 0.004}
    in_place = values(outcome(*clipped), "final/W")
    assert not np.allclose(in_place, values(outcome(clipped[0]), "final/W"))
    monkeypatch.setattr(plan, "choose_changes", lambda *_: "summed")
    plan._plan.cache_clear()
    np.testing.assert_allclose(in_place, values(outcome(*clipped), "final/W"), rtol=1e-11)


def test_records_inside_a_panel_change_no_bit(use_panels, monkeypatch):
    use_panels()
    dense = outcome(tree("plumbley", "online"), {"record.points": 150})
    sparse = outcome(tree("plumbley", "online"), {"record.points": 1})
    np.testing.assert_array_equal(values(dense, "final/W"), values(sparse, "final/W"))
    monkeypatch.setattr(simulation, "SNAPSHOT_BYTES", 2000)
    assert_identical(outcome(tree("plumbley", "online"), {"record.points": 150}), dense)


def test_divergence_inside_a_panel_keeps_finite_weights(use_panels):
    use_panels()
    result = outcome(tree("eghr", "online"), {"schedule.rate": 1e3})
    assert result.status == "diverged"
    assert np.isfinite(values(result, "final/W")).all()
