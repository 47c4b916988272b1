"""`init: RESULT.h5`"""

import numpy as np
import pytest
from controlling import small_spec

import negfb_cli
from negfb_cli import Refusal

GRID = {"repeats": 2, "cases": {"a": {}, "b": {"rule.beta": 2}}, "sweep": {"rule.alpha": [1.5, 2]}}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    return negfb_cli.run(small_spec(**GRID), tmp_path_factory.mktemp("grid") / "grid.h5", jobs=1)


def continued(earlier, folder, overrides=(), **changes):
    """With a rate of zero, the final weights are those that the run took over."""
    overrides = {"rule.init": earlier.path, "schedule.rate": 0, **dict(overrides)}
    return negfb_cli.run(small_spec(**changes), folder / "next.h5", overrides=overrides, jobs=1)


def test_each_run_continues_the_one_with_its_seed_case_and_sweep_values(grid, tmp_path):
    sweep = {"rule.alpha": [2.0, 1.5], "schedule.steps": [1, 2]}
    result = continued(grid, tmp_path, seed=1, cases={"b": {}, "a": {}}, sweep=sweep)
    for name in "W", "V":
        expected = grid.final[name][[7, 7, 5, 5, 3, 3, 1, 1]]
        np.testing.assert_array_equal(result.final[name], expected)
    assert (result.curves["step"][:, 0] == 0).all()


def test_all_runs_continue_the_only_one(tmp_path):
    only = negfb_cli.run(small_spec(seed=9), tmp_path / "only.h5")
    result = continued(only, tmp_path, repeats=2)
    np.testing.assert_array_equal(result.final["W"], only.final["W"][[0, 0]])


@pytest.mark.parametrize(
    ("changes", "overrides", "cause"),
    [
        (GRID | {"repeats": 3}, {}, "no run with seed 2"),
        ({}, {}, "has 4 runs with seed 0"),
        (GRID, {"rule.outputs": 3}, "W is 2 x 4 in .*needs 3 x 4"),
    ],
)
def test_a_run_without_one_fitting_counterpart_is_refused(
    grid, tmp_path, changes, overrides, cause
):
    with pytest.raises(Refusal, match=f"rule.init: .*{cause}"):
        continued(grid, tmp_path, overrides, **changes)
