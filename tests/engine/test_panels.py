"""Large feedforward networks run on matrix products. They must give the plain loop's numbers."""

import numpy as np
import pytest
from support import assert_identical, outcome, spec_of, values

from negfb_cli.engine import plan, simulation

RULES = {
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


@pytest.fixture
def use_panels(monkeypatch):
    def switch_on():
        monkeypatch.setattr(plan, "panel_length", lambda rule, data, mode: max(mode.batch, 8))
        plan._plan.cache_clear()

    yield switch_on
    plan._plan.cache_clear()


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("rule", RULES)
def test_panels_match_the_plain_loop(rule, schedule, use_panels):
    plain = outcome(tree(rule, schedule))
    use_panels()
    assert plan.plan_run(spec_of(tree(rule, schedule))[0]).stages[0].mode.panel
    for path, (fast, _) in outcome(tree(rule, schedule)).arrays.items():
        np.testing.assert_allclose(fast, values(plain, path), rtol=1e-10, atol=1e-13, err_msg=path)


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
