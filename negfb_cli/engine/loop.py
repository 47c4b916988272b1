"""The compiled loop that steps every rule, in every mode."""

import functools
import math
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.layout import Layout
from negfb_cli.kernels.linear import copy
from negfb_cli.kernels.marking import kernel
from negfb_cli.kernels.memory import words, working_copy
from negfb_cli.kernels.native import Native
from negfb_cli.rules.common.rule import Rule

STACK_BYTES = 2**11
WEIGHTS, SIZE, ETA, TOTAL = range(4)


class Mode(NamedTuple):
    batch: int  # samples in an update
    same_samples: bool  # every update takes the first batch, as in the mean field
    clipped: bool
    noisy: bool

    @property
    def summed(self) -> bool:
        return self.batch > 1 or self.clipped


@functools.cache
def compiled_loop(rule: type[Rule], layout: Layout, mode: Mode) -> Native:
    """`learn` for one rule. Sizes and mode are compiled in, so unused branches cost nothing."""
    prepare, step, finish = kernel(rule.prepare), kernel(rule.step), kernel(rule.finish)
    batch, stride = mode.batch, 0 if mode.same_samples else mode.batch
    clipped, noisy, summed = mode.clipped, mode.noisy, layout.summed
    on_stack = layout.dtype.itemsize <= STACK_BYTES
    matrices, fresh = _matrix_table(layout), _fresh_table(layout)
    learned, drawn = len(layout.named("weights")), len(layout.named("normal", "uniform"))

    def learn(
        machines: Array, samples: Array, draws: Array, factors: Array, stops: Array, copies: Array
    ) -> None:
        """Make one update for each of `factors`, copying the state after `stops[k]` of them."""
        local = working_copy(machines) if on_stack else machines
        machine, memory = local[0], words(local)
        done = 0
        for stop in range(len(stops) + 1):
            end = stops[stop] if stop < len(stops) else len(factors)
            for t in range(done, end):
                used = _hand_out(draws[t], memory, fresh, drawn) if drawn else 0
                for k in range(learned):
                    memory[matrices[k, ETA]] = machine.base_rate[k] * factors[t] / batch
                prepare(machine.net, machine.p)
                for sample in range(batch):
                    step(machine.net, samples[t * stride + sample], machine.p, machine.rate)
                for k in range(learned if summed else 0):
                    _apply(memory, matrices[k], machine.clip[k] if clipped else math.inf)
                for k in range(learned if noisy else 0):
                    used = _jitter(memory, matrices[k], machine.weight_noise, draws[t], used)
                finish(machine.net, machine.p)
            done = end
            if stop < len(stops):
                copy(memory, copies[stop])
        if on_stack:
            copy(memory, words(machines))

    return Native(learn)


@kernel
def _hand_out(draws: Array, memory: Array, fresh: Array, variables: int) -> int:
    used = 0
    for k in range(variables):
        for i in range(fresh[k, 1]):
            memory[fresh[k, 0] + i] = draws[used + i]
        used += fresh[k, 1]
    return used


@kernel
def _apply(memory: Array, matrix: Array, clip: float) -> None:
    """Add the collected change to a matrix, no longer than `clip`, and start a new one."""
    weights, total = memory[matrix[WEIGHTS] :], memory[matrix[TOTAL] :]
    scale = 1.0
    if clip < math.inf:
        squares = 0.0
        for i in range(matrix[SIZE]):
            squares += total[i] * total[i]
        if squares > clip * clip:
            scale = clip / math.sqrt(squares) if squares < math.inf else math.nan
    for i in range(matrix[SIZE]):
        weights[i] += scale * total[i]
        total[i] = 0.0


@kernel
def _jitter(memory: Array, matrix: Array, deviation: float, draws: Array, used: int) -> int:
    for i in range(matrix[SIZE]):
        memory[matrix[WEIGHTS] + i] += deviation * draws[used + i]
    return int(used + matrix[SIZE])


def _matrix_table(layout: Layout) -> Array:
    rows = []
    for name, matrix in layout.named("weights").items():
        rate = layout.word("rate", name)
        eta = layout.word("rate", name, "eta") if layout.summed else rate
        rows.append((layout.word("net", name), math.prod(matrix.shape), eta, rate))
    return np.array(rows or [(0, 0, 0, 0)])


def _fresh_table(layout: Layout) -> Array:
    fresh = layout.named("normal", "uniform").items()
    rows = [(layout.word("net", name), math.prod(each.shape)) for name, each in fresh]
    return np.array(rows or [(0, 0)])
