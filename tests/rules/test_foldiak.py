import numpy as np
from contract import RuleContract
from principal import VARIANCES, spec_for
from support import outcome, values


class TestFoldiak(RuleContract):
    spec = spec_for({"name": "foldiak"}, {"W": 0.001, "L": 0.004}, halving=5000)

    def changes(self, state, x, random):
        y = np.linalg.solve(np.eye(3) + state["L"], state["W"] @ x)
        own = np.diag(y**2)
        return {"W": np.outer(y, x) - own @ state["W"], "L": np.outer(y, y) - own}

    def test_variances_add_up_to_the_leading_eigenvalues(self):
        exact = outcome(self.spec, {"schedule": {"steps": 20_000, "mean_field": True}})
        total = values(exact, "curves/output_eigenvalues")[-1].sum()
        np.testing.assert_allclose(total, sum(VARIANCES[:3]), rtol=1e-6)

    def test_blames_slow_inhibition(self):
        slow = outcome(self.spec, {"schedule.rate.L": 1e-4})
        assert slow.verdict != "reached" and "rate.L" in slow.cause
