import numpy as np
import pytest
from contract import RuleContract
from support import outcome, spec_of, values

from negfb_cli.base.refusal import Refusal

VARIANCES = np.array([9, 4, 1.5, 0.5])
SPEC = {
    "rule": {"name": "lateral-inhibition", "beta": 2.0},
    "input": {
        "sources": {"kind": "gaussian", "variances": VARIANCES.tolist()},
        "mixing": {"kind": "orthogonal"},
    },
    "schedule": {
        "steps": 40_000,
        "rate": {"L": 0.002},
        "decay": {"kind": "inverse-time", "steps": 1000},
    },
}
MEAN_FIELD = SPEC | {"schedule": {"steps": 2000, "mean_field": True}}


def products(state, x):
    y = np.linalg.solve(np.eye(4) + state["L"], x)
    return np.outer(y, y)


class TestSelfInhibiting(RuleContract):
    spec = SPEC

    def changes(self, state, x, random):
        return {"L": products(state, x) - 2 * np.eye(4)}


class TestBarlowFoldiak(RuleContract):
    spec = SPEC | {"rule": {"name": "lateral-inhibition", "form": "barlow-foldiak"}}

    def changes(self, state, x, random):
        return {"L": products(state, x) * (1 - np.eye(4))}


def test_self_inhibition_ends_at_the_square_root_of_the_covariance():
    result = outcome(MEAN_FIELD)
    mixing = values(result, "input/mixing")
    root = mixing * np.sqrt(VARIANCES / 2) @ mixing.T
    np.testing.assert_allclose(np.eye(4) + values(result, "final/L"), root, atol=1e-9)


def test_without_it_the_outputs_end_uncorrelated_but_unequal():
    result = outcome(MEAN_FIELD, {"rule.form": "barlow-foldiak"})
    gains = values(result, "final/filter") @ values(result, "input/mixing")
    covariance = gains * VARIANCES @ gains.T
    np.testing.assert_allclose(covariance, np.diag(covariance.diagonal()), atol=1e-9)
    assert np.ptp(covariance.diagonal()) > 0.5
    np.testing.assert_allclose(values(result, "final/L").diagonal(), 0, atol=1e-12)


def test_a_rate_that_breaks_positive_definiteness_is_named():
    result = outcome(SPEC, {"schedule.rate": 1.0})
    assert result.verdict == "diverged"
    assert "I + L indefinite" in result.cause


def test_dependent_channels_are_refused_with_their_rank():
    sum_to_zero = (np.eye(10) - 0.1).tolist()
    changes = {"input": {"sources": {"kind": "gaussian", "count": 10}, "mixing": sum_to_zero}}
    with pytest.raises(Refusal, match="10 channels have rank 9"):
        spec_of(SPEC, changes)
