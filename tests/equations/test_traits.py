"""What is derived from the text is never claimed wrongly, and is found for the usual rules."""

import numpy as np
import pytest
import trials
from random_equations import STYLES, random_definition
from trials import Trial, flat, written

from negfb_cli.model.equations.checking import checked
from negfb_cli.model.equations.traits import has_mean_field, is_linear

TRIALS = [(seed, "polynomial") for seed in range(500)] + [(seed, "small") for seed in range(200)]


def responder(trial, names):
    """From one call to the next, all changes that a trait must not depend on."""
    rng, values = np.random.default_rng(0), trial.values()

    def respond(x):
        values.update({f"{kind}()": rng.random(n) for kind, n in trial.equations.draws.items()})
        values.update(sample=rng.random(), batch=1 + rng.random())
        values.update({name: rng.random(m.shape) for name, m in trial.equations.memory.items()})
        own = trials.respond(trial.equations, values, x)
        return flat([[], *(own[name] for name in names)])

    return respond


def claiming(trait):
    definitions = (random_definition(seed, STYLES[style]) for seed, style in TRIALS)
    trials = [Trial(each) for each in definitions if trait(checked(each))]
    assert len(trials) > 40
    return trials


def assert_close(actual, expected, trial):
    assert np.abs(actual - expected).max() <= 1e-7 * (1 + np.abs(expected).max()), (
        trial.definition.text
    )


def test_an_output_that_is_called_linear_is_so():
    for trial in claiming(is_linear):
        y = responder(trial, ["y"])
        columns = np.array([y(x) for x in np.eye(trial.definition.channels)])
        for x in trial.samples[:3] * [[1], [-30], [0]]:
            assert_close(y(x), x @ columns, trial)


def test_a_mean_field_is_the_mean_over_any_samples_with_that_covariance():
    for trial in claiming(has_mean_field):
        change = responder(trial, [f"d{name}" for name in trial.equations.changes])
        samples = 2 * trial.samples + 1
        variances, directions = np.linalg.eigh(samples.T @ samples / len(samples))
        few = (directions * np.sqrt(np.maximum(variances, 0) * len(variances))).T
        means = [np.mean([change(x) for x in each], axis=0) for each in (few, samples)]
        assert_close(*means, trial)


HEBB = "\ndW = outer(y, x) - W"


@pytest.mark.parametrize(
    ("text", "linear", "mean_field"),
    [
        ("y = W @ x" + HEBB, True, True),
        ("y = W @ x\ndW = outer(y, x) - diag(y ** 2) @ W", True, True),
        ("y = solve(eye(outputs) + W @ W.T, tanh(W) @ x) / norm(W)" + HEBB, True, True),
        ("y = zeros(outputs)\nfor _ in range(9):\n  y += W @ (x - y @ W)" + HEBB, True, True),
        ("y = W @ x\ndW = outer(tanh(y), x)", True, False),
        ("y = W @ x\ndW = outer(y, ones(channels))", True, False),
        ("y = W @ x\ndW = outer(y ** 3, x)", True, False),
        ("y = W @ x\ndW = outer(y, x) * sample", True, False),
        ("y = W @ x + 1" + HEBB, False, False),
        ("y = W @ x + normal(outputs)" + HEBB, False, False),
        ("y = W @ x + 0 * normal(outputs)" + HEBB, False, False),
        ("y = W @ x\ny[0] = abs(y[0])" + HEBB, False, False),
        ("y = W @ x / norm(x)" + HEBB, False, False),
        ("y = where(x[0], W @ x, 0)" + HEBB, False, False),
        ("y = W @ x\nz = y\nfor _ in range(2):\n  y = z\n  z = z * y" + HEBB, False, False),
    ],
)
def test_traits_of_typical_rules(text, linear, mean_field):
    equations = checked(written(text))
    assert (is_linear(equations), has_mean_field(equations)) == (linear, mean_field)
