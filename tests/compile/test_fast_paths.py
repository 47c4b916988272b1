"""Each fast path is taken where it should be, is left where it must be, and changes no result."""

import numpy as np
import pytest
from trials import Trial, assert_right, side_by_side, written

from negfb_cli.compile import loop, running
from negfb_cli.compile.mode import BLOCK, Mode
from negfb_cli.compile.program import SPARSE, UPPER, OnePass, When, assignments, nested
from negfb_cli.compile.translation import learning_program, output_program
from negfb_cli.model.equations.tree import Loop

SUBSPACE = "y = W @ x\ndW = outer(y, x - W.T @ y)"
GATED = "y = W @ x\ndW = (1 - mean(abs(y))) * outer(tanh(y), x)"
SQUARE = ["outputs", "outputs"]


def program(trial):
    return learning_program(trial.equations, trial.mode).body


def operations(block, op):
    return [node for each in assignments(block) for node in each.value.walk() if node.op == op]


def loop_of(block, passes):
    (only,) = (e for e in nested(block) if isinstance(e, Loop) and e.count.value == passes)
    return only.body


def product_shapes(trial):
    return [tuple(arg.shape for arg in each.args[:2]) for each in operations(program(trial), "@")]


@pytest.mark.parametrize("batch", [9, 128 + 11])
def test_a_batch_is_taken_in_products_of_whole_matrices(batch):
    trial = Trial(written(SUBSPACE, 37, 11), Mode(batch))
    assert len(product_shapes(trial)) == 3 * (1 + (batch > 128))
    assert all(len(a) == len(b) == 2 for a, b in product_shapes(trial))
    assert_right(trial)


def test_a_product_that_memory_passes_through_is_not_taken_for_a_whole_batch():
    text = "u = W @ x\nv = tanh(u + M @ v)\ny = v\ndW = outer(y, x)\ndM = -outer(y, y)"
    trial = Trial(written(text, 37, 19, {"v": ["outputs"]}, M=SQUARE), Mode(9))
    assert ((19, 19), (19,)) in product_shapes(trial)
    assert ((19, 37), (37, 9)) in product_shapes(trial)
    assert_right(trial)


def test_large_products_go_to_blas(monkeypatch):
    trial, shapes, matrix = Trial(written(SUBSPACE, 2051, 129), Mode(70), 1), [], loop._matrix
    monkeypatch.setattr(loop, "_matrix", lambda *at: shapes.append(at[1:3]) or matrix(*at))
    assert_right(trial)
    assert len(shapes) == 3 * 3
    assert shapes[-1] == (129, 2051)


@pytest.mark.parametrize(
    ("text", "mode", "blocked"),
    [
        (GATED, Mode(), True),
        (GATED, Mode(clipped=True), True),
        ("y = W @ x\ndW = outer(y, x) - mean(y ** 2) * W", Mode(), True),
        (GATED, Mode(noisy=True), False),
        (SUBSPACE, Mode(), False),
        (GATED + " / norm(W)", Mode(), False),
        (GATED + "\nW[0, 0] = 1", Mode(), False),
        ("x = tanh(x)\n" + GATED, Mode(), False),
    ],
)
def test_a_large_matrix_learns_in_blocks_if_nothing_else_reads_it(text, mode, blocked):
    trial = Trial(written(text, 701, 25), mode, 2 * BLOCK + 5)
    assert (((25, 701), (701, BLOCK)) in product_shapes(trial)) == blocked
    assert_right(trial)


@pytest.mark.parametrize(
    ("text", "mode", "behind"),
    [
        (GATED, Mode(), True),
        (GATED, Mode(clipped=True), True),
        (GATED, Mode(noisy=True), False),
        (SUBSPACE, Mode(), False),
        ("y = W @ x\ndW = outer(y, x) - mean(y ** 2) * W", Mode(), False),
    ],
)
def test_a_small_matrix_learns_an_update_behind_if_nothing_else_reads_it(text, mode, behind):
    trials = [Trial(written(text), mode, 2 * BLOCK + 5, seed) for seed in range(3)]
    names = [each.name for each in assignments(program(trials[0]))]
    assert (names.index("W", 1) < names.index("y")) == behind
    assert_right(trials[0])
    np.testing.assert_array_equal(side_by_side(trials)[1], trials[1].compiled_states())


@pytest.mark.parametrize("sizes", [(11, 7), (3, 23), (131, 13)])
@pytest.mark.parametrize(
    ("text", "mode", "fused"),
    [
        (GATED, Mode(), True),
        (SUBSPACE, Mode(), True),
        (SUBSPACE, Mode(clipped=True), True),
        (GATED + " * norm(W)", Mode(), True),
        (GATED + " / norm(W)", Mode(), True),
        (SUBSPACE, Mode(noisy=True), False),
        (SUBSPACE + "\nW = unit_rows(W)", Mode(), False),
        ("x = tanh(x)\n" + SUBSPACE, Mode(), False),
    ],
)
def test_a_matrix_changes_in_the_pass_that_takes_the_next_drive(text, mode, fused, sizes):
    trials = [Trial(written(text, *sizes), mode, 2 * BLOCK + 5, seed) for seed in range(3)]
    assert any(isinstance(each, OnePass) for each in nested(program(trials[0]))) == fused
    assert_right(trials[0])
    np.testing.assert_array_equal(side_by_side(trials)[1], trials[1].compiled_states())


@pytest.mark.parametrize(
    ("lines", "fused"),
    [
        ("A = A + outer(v, x)\ny = A @ x", True),
        ("y = A @ x\nA = A + outer(v, x)", True),
        ("y = A @ x\nA = A + outer(y, x)", False),
    ],
)
def test_a_change_that_needs_the_product_waits_for_it(lines, fused):
    memory = {"A": ["outputs", "channels"], "v": ["outputs"]}
    trial = Trial(written(f"{lines}\nv = tanh(y)", 11, 7, memory))
    assert any(isinstance(each, OnePass) for each in nested(program(trial))) == fused
    assert_right(trial)


@pytest.mark.parametrize(
    ("side", "change", "kept"),
    [
        (17, "outer(y, V.T @ y) - V", True),
        (13, "outer(y, tanh(V.T @ y))", True),  # by Woodbury's identity, V.T @ V
        (17, "outer(y, V.T @ y) - V * V", False),
        (17, "outer(y, V.T @ y) - V\nV = V / 2", False),
    ],
)
def test_a_gram_matrix_is_kept_up_to_date_and_not_formed_for_each_sample(side, change, kept):
    text = f"y = solve(eye(outputs) + V @ V.T, W @ x)\ndW = outer(y, x) - W\ndV = {change}"
    trial = Trial(written(text, 9, 15, V=["outputs", side]), Mode(), 2 * BLOCK + 5)
    assert any(each.value == UPPER for each in operations(program(trial), "@")) != kept
    assert_right(trial)


def test_the_gram_matrix_of_weights_that_learn_an_update_behind_is_kept_too():
    text = "y = solve(eye(outputs) + W @ W.T, W @ x)\ndW = outer(y, x - y @ W)"
    trial = Trial(written(text, 17, 13), Mode(), 2 * BLOCK + 5)
    assert not any(each.value == UPPER for each in operations(program(trial), "@"))
    assert any(isinstance(each, OnePass) for each in nested(program(trial)))
    assert_right(trial)


SETTLING = """
y = zeros(outputs)
for _ in range(12):
    y = {}(y + 0.1 * (W @ x - M @ y - 0.3))
dW = outer(y, x - y @ W)
"""


@pytest.mark.parametrize("function", ["relu", "sigmoid"])
def test_zeros_of_rectified_activities_are_skipped(function):
    trial = Trial(written(SETTLING.format(function), 9, 37, M=SQUARE))
    skipping = [each for each in operations(program(trial), "@") if each.value == SPARSE]
    rows = [each for each in nested(program(trial)) if isinstance(each, When)]
    # W changes in two places: at the next update, and at the end of a block.
    assert (len(skipping), len(rows)) == ((2, 2) if function == "relu" else (0, 0))
    assert_right(trial)


def test_what_no_pass_changes_is_computed_once():
    text = "y = x @ W.T\nfor _ in range(12):\n  y = tanh(W @ x - solve(eye(outputs) + M @ M.T, y))"
    trial = Trial(written(text + "\ndW = outer(y, x)", M=SQUARE), Mode(5))
    assert len(operations(program(trial), "factor")) == 1
    assert not operations(loop_of(program(trial), 5), "factor")
    assert len(operations(loop_of(program(trial), 12), "@")) == 1
    assert_right(trial)


@pytest.mark.parametrize(
    "change",
    [
        "(eye(outputs) - outer(tanh(y), y)) @ W",
        "outer(y, x) - diag(y ** 2) @ W",
        "outer(y, x) - tril(outer(y, y)) @ W",
        "W @ outer(x, x) - W @ diag(x)",
    ],
)
def test_no_matrix_is_formed_only_to_be_multiplied(change):
    trial = Trial(written(f"y = W @ x\ndW = {change}", 9, 6))
    assert all(min(len(a), len(b)) == 1 for a, b in product_shapes(trial))
    assert {each.name for each in assignments(program(trial)) if each.target.axes[1:]} == {"W"}
    assert_right(trial)


def test_a_small_network_is_stepped_side_by_side_with_others():
    def lanes(text, runs=3, channels=5):
        return running.learner(Trial(written(text, channels)).equations, Mode(), runs).lanes

    assert lanes(SUBSPACE) == loop.LANES
    assert lanes(SUBSPACE, runs=2) == lanes(SUBSPACE, channels=50) == 1
    assert lanes(SUBSPACE + "\nW = W * 1" * 100) == 1


def test_a_small_network_with_large_unnamed_arrays_is_right_beside_others():
    text = SUBSPACE + " * mean(tril(ones(512, 512)) @ (y[0] * ones(512, 512)))"
    trials = [Trial(written(text), updates=1, seed=seed) for seed in range(3)]
    np.testing.assert_allclose(side_by_side(trials)[2], trials[2].reference_states())


def test_outputs_side_by_side_have_the_bits_of_single_ones(monkeypatch):
    definition = written(
        "v = tanh(W @ x + v / 2)\ny = v + normal(outputs)", memory={"v": ["outputs"]}
    )
    trials = [Trial(definition, seed=seed) for seed in range(9)]
    states, x = np.array([each.state for each in trials]), trials[0].samples
    alone = [each.compiled_outputs(x) for each in trials]
    monkeypatch.setattr(running, "OUTPUTS_FOR_LANES", 0)
    together = running.outputs(trials[0].equations, trials[0].parameters, states, np.zeros(9), x)
    np.testing.assert_array_equal(together, alone)


def test_outputs_that_need_many_random_numbers_are_taken_in_parts(monkeypatch):
    monkeypatch.setattr(running, "DRAWN_VALUES", 100)
    trial = Trial(written("y = (W + normal(outputs, channels)) @ x"))
    assert running.output_mode(trial.equations).batch == 6
    x = trial.samples
    np.testing.assert_allclose(trial.compiled_outputs(x), trial.reference_outputs(x))


@pytest.mark.parametrize("batch", [1, 9])
def test_a_change_can_be_read_by_another(batch):
    text = "y = W @ x\ndM = outer(y, y) - M\ndW = dM @ W"
    assert_right(Trial(written(text, M=SQUARE), Mode(batch)))


def test_a_product_of_constants_is_rounded_alike_side_by_side_and_alone():
    text = SUBSPACE + "\nW = W + 0.1 * tanh(triu(ones(outputs, channels)))"
    trials = [Trial(written(text, 9, 3), seed=seed) for seed in range(8)]
    np.testing.assert_array_equal(side_by_side(trials), [each.compiled_states() for each in trials])


def test_a_filter_reads_no_random_numbers():
    trial = Trial(written("y = normal(outputs) + uniform()\nm = y\ny = W @ x\ndW = outer(m, x)"))
    body = output_program(trial.equations, Mode(5), unit_samples=True).body
    assert "draws" not in {each.value for each in operations(body, "read")}
    np.testing.assert_array_equal(trial.compiled_filter(), trial.start["W"])
