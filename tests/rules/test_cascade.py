import numpy as np
from contract import RuleContract
from ica import laplace
from support import outcome, values


class TestCascade(RuleContract):
    spec = {
        "rule": {"name": "cascade", "outputs": 2, "prior": "laplace"},
        "input": {
            "sources": {"kind": "laplace", "variances": [3, 2, 0.5]},
            "mixing": {"kind": "orthogonal"},
        },
        "schedule": {
            "steps": 50_000,
            "rate": {"W": 2e-3, "V": 2e-3},
            "decay": {"kind": "geometric"},
        },
    }

    def changes(self, state, x, random):
        W, V = state["W"], state["V"]
        y = W @ x
        u = V @ y
        return {"W": np.outer(y, x - W.T @ y), "V": (np.eye(2) - np.outer(laplace(u)[1], u)) @ V}


def test_stages_can_follow_each_other():
    rates = {"W": 1e-3, "V": 0}, {"W": 0, "V": 1e-3}
    phases = [{"steps": 30_000, "rate": rate, "decay": {"kind": "geometric"}} for rate in rates]
    changes = {"schedule": {"phases": phases}, "record": {"points": 2, "weights": True}}
    result = outcome(TestCascade.spec, changes)
    W, V = values(result, "curves/W"), values(result, "curves/V")
    assert result.verdict == "reached"
    assert (V[0] == V[1]).all() and (W[1] == W[2]).all()


def test_the_prior_is_chosen_for_the_sources_that_are_kept():
    sources = [{"kind": "uniform", "variances": [3, 2]}, {"kind": "laplace", "variances": [0.5]}]
    changes = {"input.sources": sources, "rule.prior": None, "schedule": {"steps": 1e5}}
    result = outcome(TestCascade.spec, changes)
    assert (result.verdict, result.chosen["rule.prior"]) == ("reached", "quartic")
    np.testing.assert_allclose(values(result, "theory/source_correlation"), [1, 1, 0], atol=1e-9)


def test_a_subspace_that_cuts_across_the_sources_is_not_called_a_success():
    result = outcome(TestCascade.spec, {"input.mixing": [[1, 0, 1], [0, 1, 1], [0, 0, 1]]})
    assert result.verdict == "unpredicted" and "3 sources from 2 dimensions" in result.cause
