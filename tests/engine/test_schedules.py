"""Rates, clipping, phases, probes and records, against the equations written out."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    assert_identical,
    begun,
    checkpoint_of,
    completed,
    only_run,
    outcome,
    outcomes,
    spec_of,
    values,
)

from negfb_cli.engine import feed
from negfb_cli.engine.plan import plan_run
from negfb_cli.engine.simulation import Simulation
from negfb_cli.spec.changes import changed
from negfb_cli.spec.spec import Runs

START = [[0.3, 0.1, -0.2, 0.4], [0.1, -0.5, 0.2, 0.1]]
BASE = {
    "rule": {"name": "subspace", "outputs": 2, "init": {"W": START}},
    "input": {"sources": {"kind": "gaussian", "variances": [4, 2, 1, 0.5]}},
    "schedule": {"steps": 50, "rate": 0.02},
}
FIGURE_3 = {
    "rule": {"name": "plumbley", "outputs": 2, "alpha": 2.5},
    "input": {"sources": {"kind": "gaussian", "variances": [4, 2, 1, 0]}},
    "schedule": {"steps": 3000, "rate": {"W": 0.01, "V": 0.1}, "mean_field": True},
}


def samples(tree, start, count):
    return plan_run(spec_of(tree)[0]).stages[0].setup.input.sampler(0)(start, count)


def transcribed(rates, X, W=START, clip=np.inf):
    W = np.array(W)
    for rate, x in zip(rates, X, strict=True):
        change = rate * np.outer(W @ x, x - W.T @ W @ x)
        W = W + change * min(1, clip / np.linalg.norm(change))
    return W


T = np.arange(50)
INVERSE_TIME = {"kind": "inverse-time", "steps": 10}
GEOMETRIC = {"kind": "geometric", "after": 0.4, "to": 0.1}


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        ({"decay": INVERSE_TIME}, 1 / (1 + T / 10)),
        ({"decay": GEOMETRIC}, 0.1 ** (np.maximum(T - 20, 0) / 30)),
        ({"clip": 0.02}, np.ones(50)),
        (
            {"steps": None, "decay": INVERSE_TIME, "cycles": 2}
            | {"phases": [{"steps": 10}, {"steps": 15, "rate": 0.01}]},
            np.where(T % 25 < 10, 1, 0.5) / (1 + T / 10),
        ),
        (
            {"steps": None, "phases": [{"steps": 20}, {"steps": 30, "decay": INVERSE_TIME}]},
            1 / (1 + np.maximum(T - 20, 0) / 10),
        ),
    ],
)
def test_schedule_is_followed(schedule, factors):
    result = outcome(BASE | {"schedule": BASE["schedule"] | schedule})
    expected = transcribed(0.02 * factors, samples(BASE, 0, 50), clip=schedule.get("clip", np.inf))
    np.testing.assert_allclose(values(result, "final/W"), expected, rtol=1e-11)


def test_figure_3_is_exact_in_the_mean_field():
    for result in outcomes(FIGURE_3, {"repeats": 10}):
        for metric, limit in ("output_eigenvalues", [1, 0]), ("weight_eigenvalues", [0.64, 0]):
            np.testing.assert_allclose(values(result, f"curves/{metric}")[-1], limit, atol=1e-9)
            np.testing.assert_allclose(values(result, f"theory/{metric}"), limit)


def test_metrics_and_theory_follow_the_phase():
    phases = [{"steps": 3001}, {"steps": 5000, "input.sources.0.variances": [5, 2, 1, 0]}]
    result = outcome(FIGURE_3, {"schedule.steps": None, "schedule.phases": phases})
    steps = values(result, "curves/step")
    np.testing.assert_array_equal(values(result, "curves/phase"), steps > 3001)
    ends = values(result, "curves/weight_eigenvalues")[np.isin(steps, [3001, 8001])]
    np.testing.assert_allclose(ends, [[0.64, 0], [0.8, 0]], atol=1e-9)
    np.testing.assert_allclose(values(result, "theory/weight_eigenvalues"), ends, atol=1e-9)


def test_a_probe_is_measured_with_the_weights_frozen():
    record = {"probes": {"flat": {"sources.0.variances": [3, 3, 3, 3]}}, "weights": True}
    result = outcome(BASE | {"record": record})
    W = values(result, "curves/W")
    expected = np.linalg.eigvalsh(3 * W @ W.mT)[:, ::-1]
    np.testing.assert_allclose(values(result, "curves/output_eigenvalues_on_flat"), expected)
    np.testing.assert_array_equal(W[-1], values(outcome(BASE), "final/W"))


def test_subspace_error_and_weight_change_are_as_defined():
    result = outcome(BASE | {"record": {"metrics": ["subspace_error", "weight_change"]}})
    W, C = values(result, "final/W"), np.diag([4, 2, 1, 0.5])
    distance = np.linalg.norm(np.linalg.pinv(W) @ W - np.diag([1, 1, 0, 0])) / np.sqrt(2)
    change = 0.02 * np.linalg.norm(W @ C - W @ C @ W.T @ W) / np.linalg.norm(W)
    assert values(result, "curves/subspace_error")[-1] == pytest.approx(distance)
    assert values(result, "curves/weight_change")[-1] == pytest.approx(change)


def test_tied_eigenvalues_leave_the_subspace_free():
    changes = {
        "input.sources.0.variances": [4, 2, 2, 1],
        "rule.init.W": [[1, 0, 0, 0], [0, 3, 4, 0]],
    }
    assert values(outcome(BASE, changes), "curves/subspace_error")[0] < 1e-12


@pytest.mark.parametrize(
    ("steps", "record", "expected"),
    [
        (1, {}, [0, 1]),
        (3, {"points": 200}, [0, 1, 2, 3]),
        (100, {"points": 4}, [0, 25, 50, 75, 100]),
        (1000, {"points": 4, "spacing": "log"}, [0, 1, 10, 100, 1000]),
    ],
)
def test_recorded_steps(steps, record, expected):
    result = outcome(BASE | {"record": record}, {"schedule.steps": steps})
    assert values(result, "curves/step").tolist() == expected


def test_divergence_keeps_the_very_last_finite_weights():
    result = outcome(BASE, {"schedule.rate": 3})
    X, done = samples(BASE, 0, 50), result.steps_done
    with np.errstate(all="ignore"):
        last, after = (transcribed([3] * n, X[:n]) for n in (done, done + 1))
    np.testing.assert_allclose(values(result, "final/W"), last, rtol=1e-6)
    assert not np.isfinite(after).all()


def test_steps_past_two_to_the_31():
    total = 2**33
    tree = changed(BASE, {"schedule.steps": total, "schedule.decay": INVERSE_TIME | {"steps": 1e9}})
    spec = spec_of(tree)
    late = replace(checkpoint_of(begun(spec)), steps_done=[total - 40])
    result = completed(begun(spec, checkpoint=late))[0]
    rates = 0.02 / (1 + np.arange(total - 40, total) / 1e9)
    expected = transcribed(rates, samples(BASE, total - 40, 40))
    assert (result.status, values(result, "curves/step")[-1]) == ("done", total)
    np.testing.assert_allclose(values(result, "final/W"), expected, rtol=1e-11)


def test_two_rules_with_one_seed_see_the_same_data():
    mixed = changed(BASE, {"input.mixing": {"kind": "gaussian"}, "input.noise": 0.1})
    other = changed(mixed, {"rule": {"name": "amari"}})
    np.testing.assert_array_equal(samples(mixed, 0, 100), samples(other, 0, 100))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    lengths=st.lists(st.integers(1, 80), min_size=1, max_size=3),
    points=st.integers(1, 50),
    block=st.integers(1, 300),
    interruptions=st.lists(st.booleans(), min_size=1, max_size=8),
    tau=st.sampled_from([None, 5]),
    batch=st.sampled_from([1, 10]),
)
def test_interruptions_change_nothing_and_blocks_only_rounding(
    lengths, points, block, interruptions, tau, batch
):
    phases = [{"steps": steps, "input.mixing.draw": at} for at, steps in enumerate(lengths)]
    changes = {"input.mixing": {"kind": "orthogonal"}, "input.sources.0.tau": tau}
    schedule = {
        "phases": phases,
        "cycles": 2,
        "rate": 0.01,
        "decay": GEOMETRIC,
        "batch_size": batch,
    }
    tree = changed(BASE, changes | {"schedule": schedule, "record.points": points})
    usual = outcome(tree)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feed, "BLOCK_VALUES", block)
        spec, uninterrupted = spec_of(tree), outcome(tree)
        simulation, turn = begun(spec), 0
        while not simulation.finished:
            if interruptions[turn % len(interruptions)]:
                simulation = begun(spec, checkpoint=checkpoint_of(simulation))
            ended = simulation.advance()
            turn += 1
    assert_identical(only_run(ended[0].outcome), uninterrupted)
    for path, (cut, _) in uninterrupted.arrays.items():
        np.testing.assert_allclose(cut, values(usual, path), rtol=1e-9, atol=1e-12, err_msg=path)


def test_phases_written_out_are_planned_once_and_give_the_numbers_of_cycles():
    other = {"input.sources.0.variances": [1, 2, 4, 0.5]}
    phases = [{"steps": 7}, {"steps": 5} | other, {"steps": 3} | other]
    cycled = BASE | {"schedule": {"rate": 0.02, "phases": phases, "cycles": 4}}
    listed = BASE | {"schedule": {"rate": 0.02, "phases": [dict(each) for each in phases * 4]}}
    stages = plan_run(spec_of(listed)[0]).stages
    assert (len(set(stages)), len({stage.setup for stage in stages})) == (3, 2)
    ends = [values(outcome(tree), "final/W") for tree in (cycled, listed)]
    np.testing.assert_array_equal(*ends)


@pytest.mark.parametrize("last_rate", [0.02, 30.0], ids=["finite", "diverging"])
def test_phases_stepped_together_give_the_numbers_of_one_block_at_a_time(monkeypatch, last_rate):
    phases = [
        {"steps": 7, "decay": {"kind": "linear"}},
        {"steps": 21, "input.sources.0.variances": [1, 2, 4, 0.5], "rule.weight_noise": 1e-3},
        {"steps": 3, "rate": last_rate},
    ]
    schedule = {"rate": 0.02, "phases": phases, "cycles": 30}
    spec = spec_of(BASE | {"schedule": schedule, "repeats": 5}, {"record.weights": True})
    monkeypatch.setattr("negfb_cli.engine.simulation.ADVANCE_SECONDS", np.inf)
    together = Simulation.of(Runs(spec, np.arange(5)), lambda _: {})
    together._blocks = 64
    assert len({each.leg for each in together._feeds()}) == 64
    outcomes = completed(together)
    assert {each.status for each in outcomes.values()} == {"done" if last_rate < 1 else "diverged"}
    monkeypatch.setattr("negfb_cli.engine.simulation.MOST_BLOCKS", 1)
    for run, stacked in outcomes.items():
        assert_identical(stacked, completed(begun(spec, run))[run])
