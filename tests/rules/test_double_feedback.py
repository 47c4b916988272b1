import numpy as np
from contract import RuleContract
from support import outcome, values

SPEC = {
    "rule": {"name": "double-feedback", "outputs": 5, "alpha": 1.0, "beta": 3.0},
    "input": {
        "sources": {"kind": "gaussian", "variances": [100, 25, 9, 2.25, 0.5, 0.25]},
        "mixing": {"kind": "orthogonal"},
    },
    "schedule": {
        "steps": 200_000,
        "rate": {"V": 0.001, "U": 0.001},
        "decay": {"kind": "inverse-time", "steps": 10_000},
    },
}


class TestDoubleFeedback(RuleContract):
    spec = SPEC

    def changes(self, state, x, random):
        V, U = state["V"], state["U"]
        # y + V z = x and (I + U U^T) z - V^T y = 0, as one system.
        system = np.block([[np.eye(6), V], [-V.T, np.eye(5) + U @ U.T]])
        y, z = np.split(np.linalg.solve(system, np.append(x, np.zeros(5))), [6])
        return {"V": np.outer(y, z) - V, "U": np.outer(z, U.T @ z) - 3 * U}


def test_the_three_ranges_are_exact_in_the_mean_field():
    result = outcome(SPEC | {"schedule": {"steps": 10_000, "mean_field": True}})
    limit = [3, 3, 2, 0.5, 0]
    np.testing.assert_allclose(values(result, "theory/output_eigenvalues"), limit)
    np.testing.assert_allclose(values(result, "curves/output_eigenvalues")[-1], limit, atol=1e-9)


def test_a_slow_inner_loop_is_named_as_the_cause():
    schedule = {"steps": 50_000, "mean_field": True, "rate": {"V": 0.01, "U": 0.0003}}
    result = outcome(SPEC | {"schedule": schedule})
    assert result.verdict == "moving"
    assert "the inner loop learns more slowly" in result.cause
