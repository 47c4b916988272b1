"""Compiled code agrees with the NumPy reference on random equations, in every mode.

NEGFB_RANDOM_CASES=100 makes each test try a hundred times as many.
"""

import itertools
import os
import random

import numpy as np
import pytest
from random_equations import STYLES, random_definition
from trials import AGREEMENT, Trial, error, side_by_side, well_conditioned

from negfb_cli.compile import running
from negfb_cli.compile.mode import BLOCK, Mode
from negfb_cli.model.equations.checking import checked
from negfb_cli.model.equations.traits import has_mean_field, is_linear

MORE = int(os.environ.get("NEGFB_RANDOM_CASES", "1"))
COUNTS = {"small": 8, "polynomial": 6, "medium": 2, "sparse": 2, "hebbian": 2, "large": 1}
COUNTS["deferred"] = 4


def cases(style, count, expected, wanted=lambda equations: True, batches=(1, 1, 2, 5, 9, 130)):
    """So many trials whose reference is steady, each with what that gives."""

    def steady():
        for seed in itertools.count(count * 10**6):
            definition, rng = random_definition(seed, STYLES[style]), random.Random(-seed)
            if wanted(checked(definition)):
                mode = Mode(rng.choice(batches), False, *(rng.random() < 0.2 for _ in range(3)))
                trial = Trial(definition, mode, {1: BLOCK + 3, 130: 1}.get(mode.batch, 3), seed)
                if (value := well_conditioned(lambda: expected(trial))) is not None:  # noqa: B023
                    yield trial, value

    return itertools.islice(steady(), count * MORE)


def assert_agree(actual, expected, trial):
    assert error(actual, expected) < AGREEMENT, (trial.mode, trial.definition)


@pytest.mark.parametrize("style", COUNTS)
def test_updates(style):
    batches = {"hebbian": [1], "deferred": [1], "large": [70]}.get(style, (1, 1, 2, 5, 9, 130))
    for trial, states in cases(style, COUNTS[style], Trial.reference_states, batches=batches):
        assert_agree(trial.compiled_states(), states, trial)


def test_runs_side_by_side_have_the_bits_of_single_runs():
    for trial, states in cases("tiny", 3, Trial.reference_states, running.fits_lanes):
        others = [Trial(trial.definition, trial.mode, len(trial.factors), k) for k in range(10)]
        together = side_by_side([trial, *others])
        assert_agree(together[0], states, trial)
        alone = [each.compiled_states() for each in (trial, *others)]
        np.testing.assert_array_equal(together, alone, err_msg=str(trial.definition))


def test_the_mean_field_takes_the_same_samples_in_every_update():
    def in_mean_field(trial):
        trial.mode = trial.mode._replace(same_samples=True)
        return trial.reference_states()

    for trial, states in cases("polynomial", 3, in_mean_field, has_mean_field, [2, 5, 9]):
        assert_agree(trial.compiled_states(), states, trial)


@pytest.mark.parametrize(("style", "count"), [("small", 3), ("medium", 1), ("sparse", 1)])
def test_outputs(style, count):
    def samples(trial):
        return np.random.default_rng(0).normal(size=(running.PANEL + 3, trial.definition.channels))

    for trial, y in cases(style, count, lambda each: each.reference_outputs(samples(each))):
        assert_agree(trial.compiled_outputs(samples(trial)), y, trial)


@pytest.mark.parametrize(("style", "count"), [("polynomial", 5), ("hebbian", 1)])
def test_filters(style, count):
    def outputs(trial):
        return trial.reference_outputs(trial.samples[:3])

    for trial, y in cases(style, count, outputs, is_linear):
        assert_agree(trial.samples[:3] @ trial.compiled_filter().T, y, trial)
