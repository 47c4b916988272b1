"""The compiled loop that steps every rule, in every mode."""

import functools
import math
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.layout import Layout
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import copy
from negfb_cli.kernels.marking import kernel
from negfb_cli.kernels.memory import words, working_copy
from negfb_cli.kernels.native import Native
from negfb_cli.rules.common.rule import Rule

STACK_BYTES = 2**11
ONLINE_PANEL, PANEL_WEIGHTS, PANEL_BATCH_WORK = 64, 2**17, 2**18
WEIGHTS, SIZE, ETA, TOTAL = range(4)
RESPOND, APPLY = range(2)


class Mode(NamedTuple):
    batch: int  # samples in an update
    same_samples: bool  # every update takes the first batch, as in the mean field
    clipped: bool
    noisy: bool
    panel: int = 0  # if not 0, samples come this many at a time as a panel

    @property
    def summed(self) -> bool:
        return self.batch > 1 or self.clipped


def panel_length(rule: Rule, data: Statistics, mode: Mode) -> int:
    """How many samples to hand to BLAS at a time; 0 where the plain loop is as quick."""
    weights = rule.size(data) * data.channels
    if not rule.feedforward:
        return 0
    if mode.batch > 1:
        return mode.batch if mode.batch * weights >= PANEL_BATCH_WORK and mode.batch >= 8 else 0
    # Online, W lags behind inside a panel, so nothing else may touch it.
    untouched = not mode.clipped and not mode.noisy and type(rule).finish is Rule.finish
    return ONLINE_PANEL if untouched and weights >= PANEL_WEIGHTS and data.channels >= 256 else 0


@functools.cache
def compiled_loop(rule: type[Rule], layout: Layout, mode: Mode) -> Native:
    """`learn` for one rule. Sizes and mode are compiled in, so unused branches cost nothing."""
    prepare, step, finish = kernel(rule.prepare), kernel(rule.step), kernel(rule.finish)
    batch, clipped, noisy, summed = mode.batch, mode.clipped, mode.noisy, layout.summed
    next_sample = 0 if mode.panel else 1
    next_update = 0 if mode.same_samples else batch * next_sample
    in_halves = bool(mode.panel and summed)
    on_stack = layout.dtype.itemsize <= STACK_BYTES
    matrices, fresh = _matrix_table(layout), _fresh_table(layout)
    learned, drawn = len(layout.named("weights")), len(layout.named("normal", "uniform"))
    noise_at = int(fresh[:, 1].sum())
    fixed, fixed_bits = _fixed_constants(layout)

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
        for k in range(len(fixed)):
            if fixed[k]:
                constant_words[k] = fixed_bits[k]
        done = 0
        for stop in range(len(stops) + 1):
            end = stops[stop] if stop < len(stops) else len(factors)
            for t in range(done, end):
                if not in_halves or half == RESPOND:
                    if drawn:
                        _hand_out(draws[t], memory, fresh, drawn)
                    for k in range(learned):
                        memory[matrices[k, ETA]] = machine.base_rate[k] * factors[t] / batch
                    prepare(machine.net, p)
                    for sample in range(batch):
                        x = samples[t * next_update + sample * next_sample]
                        step(machine.net, x, p, machine.rate)
                if not in_halves or half == APPLY:
                    if summed:
                        for k in range(learned):
                            _apply(memory, matrices[k], machine.clip[k] if clipped else math.inf)
                    if noisy:
                        _jitter(memory, matrices, machine.weight_noise, draws[t, noise_at:])
                    finish(machine.net, p)
            done = end
            if stop < len(stops):
                copy(memory, copies[stop])
        if on_stack:
            copy(memory, words(machines))

    return Native(learn)


@kernel
def _hand_out(draws: Array, memory: Array, fresh: Array, variables: int) -> None:
    used = 0
    for k in range(variables):
        for i in range(fresh[k, 1]):
            memory[fresh[k, 0] + i] = draws[used + i]
        used += fresh[k, 1]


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
def _jitter(memory: Array, matrices: Array, deviation: float, noise: Array) -> None:
    used = 0
    for k in range(len(matrices)):
        for i in range(matrices[k, SIZE]):
            memory[matrices[k, WEIGHTS] + i] += deviation * noise[used + i]
        used += matrices[k, SIZE]


def _fixed_constants(layout: Layout) -> tuple[Array, Array]:
    """Which constants are whole numbers, and their bits. Writing them lets LLVM fold them."""
    values = [whole for _, whole in layout.constants] or [None]
    bits = np.array([whole or 0 for whole in values], dtype=np.int64).view("f8")
    return np.array([whole is not None for whole in values]), bits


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
