import numpy as np
from contract import RuleContract
from support import outcome, values

SMALL = {"kind": "normal", "scale": 0.1}
SPEC = {
    "rule": {"name": "indirect-feedback", "interneurons": 3, "init": dict.fromkeys("ABD", SMALL)},
    "input": {
        "sources": {"kind": "gaussian", "variances": [9, 4, 1.5, 0.5]},
        "mixing": {"kind": "orthogonal"},
    },
    "schedule": {
        "steps": 200_000,
        "rate": dict.fromkeys("ABD", 0.002),
        "decay": {"kind": "inverse-time", "steps": 10_000},
    },
}


class TestIndirectFeedback(RuleContract):
    spec = SPEC

    def changes(self, state, x, random):
        A, B, D = (state[name] for name in "ABD")
        y = np.linalg.solve(np.eye(4) + D @ B @ A, x)
        z, u = A @ y, B @ A @ y
        return {"A": np.outer(z, y) - A, "B": np.outer(u, z) - B, "D": np.outer(y, u) - D}


def test_the_feedback_learns_to_mirror_the_path_that_drives_it():
    result = outcome(SPEC | {"schedule": {"steps": 20_000, "mean_field": True, "rate": 0.01}})
    A, B, D = (values(result, f"final/{name}") for name in "ABD")
    np.testing.assert_allclose(D, (B @ A).T, atol=1e-9)
    np.testing.assert_allclose(values(result, "curves/output_eigenvalues")[-1], [1, 1, 1, 0.5])
    asymmetry = values(result, "curves/feedback_asymmetry")
    assert asymmetry[0] > 0.5
    assert asymmetry[-1] < 1e-9
