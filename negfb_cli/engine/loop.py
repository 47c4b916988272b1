"""The compiled loop that steps every rule, in every mode.

Sizes and mode reach the kernels here as constants of their closures, so LLVM removes the branches
and loops that a run does not need. `memory` is the machine's record, seen as words.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.layout import Layout
from negfb_cli.engine.mode import Mode
from negfb_cli.kernels.linear import copy
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.kernels.memory import words, working_copy
from negfb_cli.kernels.native import Native
from negfb_cli.kernels.plasticity import shortening
from negfb_cli.rules.common.rule import Rule

STACK_BYTES = 2**11  # a machine this small is worked on in registers
WEIGHTS, SIZE, ETA, TOTAL = range(4)  # the columns of `_matrix_table`
RESPOND, APPLY = range(2)  # the halves of an update


@functools.cache
def compiled_loop(rule: type[Rule], layout: Layout, mode: Mode) -> Native:
    respond, apply = _responding(rule, layout, mode), _applying(rule, layout, mode)
    next_update = 0 if mode.same_samples or mode.panel else mode.batch
    in_halves = bool(mode.panel) and layout.changes == "summed"
    on_stack = layout.dtype.itemsize <= STACK_BYTES
    whole, whole_bits = _whole_constants(layout)

    def learn(
        machines: Array,
        constants: Array,
        samples: Array,
        draws: Array,
        factors: Array,
        stops: Array,
        copies: Array,
        half: int,
    ) -> None:
        """Make one update for each of `factors`, copying the state after `stops[k]` of them.

        A batch in a panel takes two calls, one for each `half`, with a matrix product between.
        """
        local = working_copy(machines) if on_stack else machines
        machine, memory = local[0], words(local)
        own_constants = working_copy(constants)
        p, constant_words = own_constants[0], words(own_constants)
        for k in range(len(whole)):
            constant_words[k] = whole_bits[k] if whole[k] else constant_words[k]
        done = 0
        for stop in range(len(stops) + 1):
            end = stops[stop] if stop < len(stops) else len(factors)
            for t in range(done, end):
                if not in_halves or half == RESPOND:
                    respond(machine, memory, p, samples, t * next_update, draws[t], factors[t])
                if not in_halves or half == APPLY:
                    apply(machine, memory, p, draws[t])
            done = end
            if stop < len(stops):
                copy(memory, copies[stop])
        if on_stack:
            copy(memory, words(machines))

    return Native(learn)


def _responding(rule: type[Rule], layout: Layout, mode: Mode) -> Callable[..., None]:
    prepare, step = kernel(rule.prepare), kernel(rule.step)
    batch, next_sample = mode.batch, 0 if mode.panel else 1
    matrices, learned = _matrix_table(layout), len(layout.named("weights"))
    fresh = _fresh_table(layout)

    @kernel
    def respond(
        machine: Fields,
        memory: Array,
        p: Fields,
        samples: Array,
        first: int,
        draws: Array,
        factor: float,
    ) -> None:
        """Hand out the update's random numbers and rates, and step through its samples."""
        used = 0
        for k in range(len(fresh)):
            for i in range(fresh[k, SIZE]):
                memory[fresh[k, 0] + i] = draws[used + i]
            used += fresh[k, SIZE]
        for k in range(learned):
            memory[matrices[k, ETA]] = machine.base_rate[k] * factor / batch
        prepare(machine.net, p)
        for sample in range(batch):
            step(machine.net, samples[first + sample * next_sample], p, machine.rate)

    return respond


def _applying(rule: type[Rule], layout: Layout, mode: Mode) -> Callable[..., None]:
    finish = kernel(rule.finish)
    summed, clipped, noisy = layout.changes == "summed", mode.clipped, mode.noisy
    matrices, learned = _matrix_table(layout), len(layout.named("weights"))
    noise_at = int(_fresh_table(layout)[:, SIZE].sum())

    @kernel
    def apply(machine: Fields, memory: Array, p: Fields, draws: Array) -> None:
        """Complete the update."""
        if summed:
            for k in range(learned):
                _add_total(memory, matrices[k], machine.clip[k] if clipped else math.inf)
        if noisy:
            _add_noise(memory, matrices, machine.weight_noise, draws[noise_at:])
        finish(machine.net, p)

    return apply


@kernel
def _add_total(memory: Array, matrix: Array, clip: float) -> None:
    """Add the summed change to a matrix, no longer than `clip`, and start a new sum."""
    weights, total = memory[matrix[WEIGHTS] :], memory[matrix[TOTAL] :]
    scale = 1.0
    if clip < math.inf:
        squares = 0.0
        for i in range(matrix[SIZE]):
            squares += total[i] * total[i]
        scale = shortening(squares, clip)
    for i in range(matrix[SIZE]):
        weights[i] += scale * total[i]
        total[i] = 0.0


@kernel
def _add_noise(memory: Array, matrices: Array, deviation: float, noise: Array) -> None:
    used = 0
    for k in range(len(matrices)):
        for i in range(matrices[k, SIZE]):
            memory[matrices[k, WEIGHTS] + i] += deviation * noise[used + i]
        used += matrices[k, SIZE]


def _whole_constants(layout: Layout) -> tuple[Array, Array]:
    """Which constants are whole numbers, and their bits. Writing them lets LLVM fold them."""
    values = [whole for _, whole in layout.constants] or [None]
    bits = np.array([whole or 0 for whole in values], dtype=np.int64).view("f8")
    return np.array([whole is not None for whole in values]), bits


def _matrix_table(layout: Layout) -> Array:
    """For each learned matrix: where it lies, its size, and where its rate and summed change do."""
    rows = []
    for name, matrix in layout.named("weights").items():
        rate = layout.word("rate", name)
        eta = rate if layout.changes == "direct" else layout.word("rate", name, "eta")
        rows.append((layout.word("net", name), math.prod(matrix.shape), eta, rate))
    return np.array(rows or [(0, 0, 0, 0)])


def _fresh_table(layout: Layout) -> Array:
    """For each variable of random numbers: where it lies, and its size."""
    fresh = layout.named("normal", "uniform").items()
    rows = [(layout.word("net", name), math.prod(each.shape)) for name, each in fresh]
    return np.array(rows or [(0, 0)])
