import numpy as np
import pytest
from principal import VARIANCES, spec_for
from support import outcome, spec_of, values

from negfb_cli.engine.plan import plan_run

SUBSPACE = spec_for({"name": "subspace"})
DECAY = {"kind": "inverse-time", "steps": 77.0}


def pacing(spec, changes=None):
    return plan_run(spec_of(spec, changes)[0]).stages[0].pacing


@pytest.mark.parametrize(
    ("rule", "gain"),
    [
        ({"name": "subspace"}, 0),
        ({"name": "foldiak"}, 0),
        ({"name": "ccipca"}, 0),
        ({"name": "similarity-matching"}, 0),
        ({"name": "similarity-matching", "form": "whitening"}, -1),
    ],
)
@pytest.mark.parametrize("scale", [1e-8, 1e6])
def test_the_input_scale_changes_nothing(rule, gain, scale):
    spec = spec_for(rule)
    scaled = outcome(spec, {"input.sources.0.variances": [v * scale**2 for v in VARIANCES]})
    assert scaled.verdict == "reached", scaled.cause
    expected = values(outcome(spec), "final/filter")
    np.testing.assert_allclose(values(scaled, "final/filter") / scale**gain, expected, atol=1e-7)


def test_a_stated_rate_gets_nothing_added():
    stated = pacing(SUBSPACE, {"schedule.rate": 0.00123456, "input.sources.0.kind": "laplace"})
    assert stated == ({"W": 0.00123456}, None, None)


def test_a_stated_decay_clip_and_start_are_kept():
    start = np.eye(3, 6) / 7
    changes = {"schedule.decay": DECAY, "schedule.clip": 9.0, "rule.init": {"W": start.tolist()}}
    _, decay, clip = pacing(SUBSPACE, changes)
    assert (decay.values(), clip) == (DECAY, {"W": 9.0})
    result = outcome(SUBSPACE, changes | {"record": {"weights": True, "points": 1}})
    assert list(result.chosen) == ["schedule.rate"]
    np.testing.assert_array_equal(values(result, "curves/W")[0], start)


def test_the_recorded_choice_gives_the_same_run():
    spec = spec_for({"name": "foldiak"})
    automatic = outcome(spec)
    choice = {path: value for path, value in automatic.chosen.items() if "schedule" in path}
    stated = outcome(spec, choice)
    np.testing.assert_array_equal(values(stated, "final/W"), values(automatic, "final/W"))


def test_a_choice_can_be_stated():
    spec = spec_for({"name": "subspace", "init": {"W": {"kind": "normal"}}})
    chosen = pacing(spec)
    assert chosen.decay and chosen.clip
    assert pacing(spec | {"schedule": spec["schedule"] | chosen.as_settings()}) == chosen


def test_a_longer_run_gets_a_lower_rate_and_more_time():
    rate, longer = (pacing(SUBSPACE, {"schedule.steps": n}).rates["W"] for n in (10**6, 10**8))
    assert longer < rate < 100 * longer


def test_averaging_allows_a_higher_rate():
    modes = {}, {"batch_size": 4}, {"batch_size": 1000}, {"mean_field": True}
    rates = [pacing(SUBSPACE | {"schedule": {"steps": 100} | mode}).rates["W"] for mode in modes]
    assert rates == sorted(rates) and rates[0] < rates[-1] < 1 / VARIANCES[0]


def test_rounding_keeps_the_ratio_that_stability_needs():
    rates = pacing(spec_for({"name": "plumbley", "alpha": 0.777, "beta": 1.313})).rates
    assert rates["W"] * 0.777 / (rates["V"] * 1.313) <= 1 + 1e-5
