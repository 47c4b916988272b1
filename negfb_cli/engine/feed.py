"""What a stretch of updates consumes: samples, random numbers and rate factors."""

import math
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.plan import Plan
from negfb_cli.inputs.source import Sampler
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.random.stream import Stream

BLOCK_VALUES = 2**16  # small enough to stay in cache, large enough to hide Python's overhead
LONGEST_BLOCK = 8  # times that

# Once it has freed a large array, glibc stops handing each block's memory back to the system.
np.empty(32 * BLOCK_VALUES)


class Block(NamedTuple):
    samples: Array
    draws: Array  # a row an update
    factors: Array  # of the rate, one an update
    stride: int  # samples that an update uses up

    def between(self, first: int, last: int) -> "Block":
        samples = self.samples[first * self.stride :]
        return Block(samples, self.draws[first:last], self.factors[first:last], self.stride)


class Feed:
    """The blocks of one visit to a phase.

    Their edges depend only on the settings, never on records or interruptions, because a matrix
    product's last bit can change with its size.
    """

    def __init__(self, plan: Plan, visit: int, seed: int, sampler: Sampler) -> None:
        self.plan, self.stage = plan, plan.stage(visit)
        self.start, self.end = int(plan.edges[visit]), int(plan.edges[visit + 1])
        self.sampler, self.stream = sampler, Stream((seed, "rule"))
        layout, mode = self.stage.layout, self.stage.mode
        fresh = layout.named("normal", "uniform")
        self.drawn = [(name, each.role, math.prod(each.shape)) for name, each in fresh.items()]
        if mode.noisy:
            learned = layout.named("weights").values()
            self.drawn.append(("weights", "normal", sum(math.prod(w.shape) for w in learned)))
        width = mode.batch * self.stage.input.seen.channels + sum(size for *_, size in self.drawn)
        # A large state is copied and checked once a block, so its blocks are longer.
        values = BLOCK_VALUES * min(LONGEST_BLOCK, 1 + layout.net.itemsize // 2**17)
        self.length = min(BLOCK_VALUES, max(1, values // max(1, width)))
        if mode.panel and mode.batch == 1:
            self.length += -self.length % mode.panel
        self._last: tuple[int, Block] | None = None

    def rest_of_block(self, step: int) -> Block:
        """The updates from this step to the next edge."""
        first = step - (step - self.start) % self.length
        if self._last is None or self._last[0] != first:
            self._last = first, self._block(first, min(self.length, self.end - first))
        return self._last[1].between(step - first, self.length)

    def factors(self, steps: Array) -> Array:
        decay = self.stage.pacing.decay
        if decay is None:
            return np.ones(len(steps))
        if self.stage.decays_alone:
            return decay.factors(steps - self.start, self.end - self.start)
        return decay.factors(steps, self.plan.settings.steps)

    def _block(self, first: int, count: int) -> Block:
        mode = self.stage.mode
        if mode.same_samples:
            samples, stride = mean_field_samples(self.stage.input.seen), 0
        else:
            samples, stride = self.sampler(first * mode.batch, count * mode.batch), mode.batch
        draws = [
            getattr(self.stream.branch(name), kind)(first, count, size)
            for name, kind, size in self.drawn
        ]
        joined = np.hstack(draws) if draws else np.empty((count, 0))
        if self.stage.pacing.decay is None:
            return Block(samples, joined, _ONES[:count], stride)
        return Block(samples, joined, self.factors(first + _COUNTING[:count]), stride)


_ONES, _COUNTING = np.ones(BLOCK_VALUES), np.arange(float(BLOCK_VALUES))


def mean_field_samples(data: Statistics) -> Array:
    """N samples whose mean of x x^T is C. An update quadratic in x has its exact mean on them."""
    return np.ascontiguousarray((data.eigenvectors * np.sqrt(data.channels * data.eigenvalues)).T)
