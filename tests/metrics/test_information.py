import numpy as np
import pytest
from scipy.optimize import minimize
from support import outcome, values

from negfb_cli.metrics.information import best_powers

SIGNAL = np.array([4.0, 2, 1, 0])


def bits(F, input_noise, output_noise, power=None):
    C = np.diag(SIGNAL + input_noise)
    if power is not None:
        F = F * np.sqrt(power / np.trace(F @ C @ F.T))
    floor = output_noise * np.eye(len(F))
    ratio = np.linalg.det(F @ C @ F.T + floor) / np.linalg.det(input_noise * F @ F.T + floor)
    return np.log2(ratio) / 2


def frozen(W, input_noise, output_noise, power=None, sources=None):
    """A run whose filter is W."""
    sources = sources or {"variances": SIGNAL.tolist()}
    return outcome(
        {
            "rule": {"name": "subspace", "outputs": len(W), "init": {"W": W.tolist()}},
            "input": {"sources": {"kind": "gaussian"} | sources, "noise": input_noise},
            "schedule": {"steps": 1, "rate": 0},
            "record": {"metrics": {"information": {"output_noise": output_noise, "power": power}}},
        }
    )


@pytest.mark.parametrize("input_noise", [0, 0.5])
@pytest.mark.parametrize("power", [None, 2])
def test_is_the_difference_of_two_log_determinants(input_noise, power):
    W = np.random.default_rng(0).normal(size=(4, 4))
    result = frozen(W, input_noise, 0.1, power)
    np.testing.assert_allclose(
        values(result, "curves/information"), bits(W, input_noise, 0.1, power)
    )
    assert ("theory/information" in result.arrays) == (power is not None)


def test_a_silent_map_carries_nothing():
    assert values(frozen(np.zeros((4, 4)), 0.5, 0.1, 1), "curves/information")[-1] == 0


@pytest.mark.parametrize(("outputs", "input_noise"), [(4, 0.5), (2, 0.5), (4, 0)])
def test_prediction_equals_a_search_over_all_maps(outputs, input_noise):
    W = np.random.default_rng(0).normal(size=(outputs, 4))
    search = minimize(lambda F: -bits(F.reshape(W.shape), input_noise, 0.1, 1), W.ravel())
    predicted = values(frozen(W, input_noise, 0.1, 1), "theory/information")
    assert predicted == pytest.approx(-search.fun, abs=1e-6)


POWER_LAW = {"count": 64, "variances": {"kind": "power-law", "first": 100, "exponent": 2}}


@pytest.mark.parametrize(
    ("sources", "input_noise", "output_noise", "power", "optimum"),
    [
        (None, 0.5, 0.1, 1, 2.0667),
        (None, 0.5, 1, 1, 0.4868),
        (POWER_LAW, 0.1, 1, 10, 5.178),
        (POWER_LAW, 0.1, 1, 100, 23.610),
        (POWER_LAW, 1, 1, 100, 11.367),
        (POWER_LAW, 0.001, 1, 100, 42.495),
    ],
)
def test_known_optima(sources, input_noise, output_noise, power, optimum):
    result = frozen(np.eye(64 if sources else 4), input_noise, output_noise, power, sources)
    assert values(result, "theory/information") == pytest.approx(optimum, rel=1e-4)


def test_best_powers_have_a_threshold_a_square_root_range_and_a_cap():
    known = np.array([0, 2.113, 8.512, 17.100, 60.803, 98.020])
    signal_to_noise = np.array([0.01, 0.1, 1, 4, 100, 1e4])
    np.testing.assert_allclose(best_powers(1 / signal_to_noise, known.sum()), known, atol=1e-3)
