import numpy as np
import pytest
from contract import RuleContract
from principal import VARIANCES, spec_for
from support import outcome, spec_of, values

NAME = {"name": "similarity-matching"}
EXACT = {"steps": 4000, "mean_field": True}


class Form(RuleContract):
    limit: list

    def test_mean_field_ends_exactly_at_the_limit(self):
        result = outcome(self.spec, {"schedule": EXACT})
        reached = values(result, "curves/output_eigenvalues")[-1]
        np.testing.assert_allclose(reached, self.limit, atol=1e-9)
        for path in ("output_eigenvalues", "weight_eigenvalues"):
            predicted = values(result, f"theory/{path}")
            np.testing.assert_allclose(values(result, f"curves/{path}")[-1], predicted, atol=1e-8)


class TestProjection(Form):
    spec = spec_for(NAME, {"W": 0.01, "Q": 0.01})
    limit = [5, 3, 2]

    def changes(self, state, x, random):
        y = np.linalg.solve(state["Q"], state["W"] @ x)
        return {"W": np.outer(y, x) - state["W"], "Q": np.outer(y, y) - state["Q"]}


class TestWhitening(Form):
    spec = spec_for(NAME | {"form": "whitening"}, {"W": 0.004, "Q": 0.01}, halving=2000)
    limit = [1, 1, 1]

    def changes(self, state, x, random):
        y = np.linalg.solve(state["Q"], state["W"] @ x)
        return {"W": np.outer(y, x) - state["W"], "Q": np.outer(y, y) - np.eye(3)}


class TestSoftThreshold(Form):
    spec = spec_for(NAME | {"form": "soft-threshold", "alpha": 2.5}, {"W": 0.01, "Q": 0.01}, 3000)
    limit = [2.5, 0.5, 0]

    def changes(self, state, x, random):
        y = np.linalg.solve(state["Q"] + 2.5 * np.eye(3), state["W"] @ x)
        return {"W": np.outer(y, x) - state["W"], "Q": np.outer(y, y) - state["Q"]}


class TestHardThreshold(Form):
    spec = spec_for(
        NAME | {"form": "hard-threshold", "alpha": 2.5}, dict.fromkeys("WQV", 0.01), 3000
    )
    limit = [5, 3, 0]

    def changes(self, state, x, random):
        W, Q, V, leak = state["W"], state["Q"], state["V"], 2.5 * np.eye(3)
        both = np.linalg.solve(np.block([[leak, V], [-V.T, Q + leak]]), [*W @ x, 0, 0, 0])
        y, z = both[:3], both[3:]
        return {"W": np.outer(y, x) - W, "V": np.outer(y, z) - V, "Q": np.outer(z, z) - Q}


@pytest.mark.parametrize(("form", "bound"), [(TestProjection, 9 / 29), (TestWhitening, 9 / 7)])
def test_the_stability_bound_is_where_theory_puts_it(form, bound):
    variances = np.array(VARIANCES[:3], dtype=float)
    near = np.eye(3, 6) * np.sqrt(variances * form.limit)[:, None] + 0.01
    start = {"rule.init": {"W": near.tolist(), "Q": np.diag(variances).tolist()}}

    def run(ratio):
        schedule = EXACT | {"steps": 400_000, "rate": {"W": 0.005, "Q": 0.005 * ratio}}
        return outcome(form.spec, start | {"input.mixing": None, "schedule": schedule})

    assert run(1.1 * bound).verdict == "reached"
    unstable = run(0.9 * bound)
    assert unstable.verdict != "reached"
    assert f"exceeds {bound:.3g}" in unstable.cause


def test_weights_that_turn_just_above_the_bound_are_explained():
    schedule = EXACT | {"steps": 100_000, "rate": {"W": 0.005, "Q": 0.007}}
    result = outcome(TestWhitening.spec, {"schedule": schedule})
    assert result.verdict == "moving" and "close to its bound" in result.cause


@pytest.mark.parametrize(
    ("rule", "message"), [({"form": "soft-threshold"}, "missing"), ({"alpha": 1}, "no threshold")]
)
def test_alpha_belongs_to_the_threshold_forms(rule, message):
    with pytest.raises(ValueError, match=f"rule.alpha: .*{message}"):
        spec_of(spec_for(NAME | rule))
