"""The binned estimates against exact ones, taken from a whole trajectory."""

import numpy as np
import pytest
from scipy import stats
from support import outcome, values

STEPS = 20_000
ESTIMATES = ["median_step", "tail_index", "growth_exponent", "ks_distance"]


def walk(changes):
    tree = {
        "rule": {"name": "newton-search"},
        "input": {"landscape": {"kind": "flat", "dimensions": 1}},
        "schedule": {"steps": STEPS},
        "record": {"points": 1, "metrics": ESTIMATES},
    }
    return outcome(tree, changes)


def estimates(changes):
    result = walk(changes)
    return {name: values(result, f"curves/{name}")[-1] for name in ESTIMATES}


@pytest.mark.parametrize("beta", [0, 10])
def test_estimates_match_the_exact_ones(beta):
    record = {"points": STEPS, "metrics": ["position", "step_length"]}
    whole = walk({"rule.beta": beta, "record": record})
    path, lengths = values(whole, "curves/position")[:, 0], values(whole, "curves/step_length")[1:]
    np.testing.assert_allclose(lengths, np.abs(np.diff(path)), atol=1e-9)

    longest = np.sort(lengths)[::-1][: STEPS // 100 + 1]
    ten, hundred = (np.median(np.abs(np.diff(path[::span]))) for span in (10, 100))
    cauchy = stats.halfcauchy(scale=1 / (1 + beta))
    assert estimates({"rule.beta": beta}) == {
        "median_step": pytest.approx(np.median(lengths), rel=0.005),
        "tail_index": pytest.approx(1 / np.log(longest[:-1] / longest[-1]).mean(), rel=0.04),
        "growth_exponent": pytest.approx(np.log10(hundred / ten), abs=0.02),
        "ks_distance": pytest.approx(stats.kstest(lengths, cauchy.cdf).statistic, abs=0.001),
    }


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_estimates_hold_at_any_scale(scale):
    plain = estimates({})
    plain["median_step"] *= scale
    assert estimates({"rule.gradient_noise": scale}) == pytest.approx(plain, rel=1e-6, abs=0)


def test_a_far_position_costs_the_steps_no_precision():
    assert estimates({"input.landscape.start": [1e20]}) == estimates({})


def test_too_few_steps_give_no_estimate():
    assert np.isnan(estimates({"schedule.steps": 99})["growth_exponent"])


def test_hits_and_occupancy_match_the_trajectory():
    well = {"kind": "quadratic", "dimensions": 1, "curvature": 0.5, "target": 0.1}
    record = {"points": 200, "metrics": ["position"]}
    changes = {"input.landscape": well, "schedule.steps": 200, "record": record}
    near = np.abs(values(walk(changes), "curves/position")[:, 0]) < 0.1
    first = near.argmax()
    assert first > 1

    record = {"points": 2, "metrics": ["hitting_time", "hit_share", "occupancy"]}
    result = walk(changes | {"record": record})
    assert values(result, "final/hitting_time") == first
    assert list(values(result, "curves/hit_share")) == [0, first <= 100, 1]
    np.testing.assert_allclose(
        values(result, "curves/occupancy")[1:], near[1:].reshape(2, 100).mean(axis=1)
    )
    stopped_short = walk(changes | {"record": record, "schedule.steps": int(first) - 1})
    assert values(stopped_short, "final/hitting_time") == np.inf
