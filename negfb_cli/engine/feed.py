"""What a stretch of updates consumes: samples, random numbers and rate factors."""

from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.compile.mode import BLOCK, Mode
from negfb_cli.compile.running import drawn, draws, fits_lanes
from negfb_cli.engine.plan import Plan
from negfb_cli.inputs.source import Sampler
from negfb_cli.inputs.statistics import Statistics, mean_field_samples
from negfb_cli.kernels.random.stream import Stream
from negfb_cli.model.network import Network

BLOCK_VALUES = 2**18  # small enough to stay in cache, large enough to hide Python's overhead

# Once it has freed a large array, glibc stops handing each block's memory back to the system.
np.empty(12 * BLOCK_VALUES)


class Feed(NamedTuple):
    """The updates from `now` to `end`, which lie in the block of `length` that begins at `first`.

    Blocks depend only on the settings, never on records, interruptions or other runs, because a
    matrix product's last bit can change with its size.
    """

    network: Network
    mode: Mode
    leg: int
    first: int
    length: int
    now: int
    end: int

    @classmethod
    def at(cls, plan: Plan, now: int) -> "Feed":
        """The rest of the block in which this step lies."""
        leg = plan.timeline.leg(now)
        stage, (start, end) = plan.stage(leg), plan.timeline.span(leg)
        network, mode = stage.network, stage.mode
        width = mode.batch * network.channels + sum(size for *_, size in draws(network.code, mode))
        # There is room for more where no other run is stepped alongside, with a block of its own.
        values = BLOCK_VALUES if fits_lanes(network.code) else 2 * BLOCK_VALUES
        length = max(1, values // max(1, width))
        length += -length % _grain(mode)
        first = now - (now - start) % length
        count = min(length, end - first)
        return cls(network, mode, leg, first, count, now, first + count)

    def until(self, step: int) -> "Feed":
        """Cut at the first step from this one at which that changes no bit."""
        end = step + (self.first - step) % _grain(self.mode)
        return self._replace(end=end) if end < self.end else self

    def samples(self, sampler: Sampler, data: Statistics) -> Array:
        if self.mode.same_samples:
            return mean_field_samples(data)
        batch, count = self.mode.batch, self.length + -self.length % _grain(self.mode)
        return sampler(self.first * batch, count * batch)[(self.now - self.first) * batch :]

    def draws(self, seed: int) -> Array:
        return drawn(
            self.network.code, self.mode, Stream((seed, "rule")), self.now, self.end - self.now
        )


def _grain(mode: Mode) -> int:
    return BLOCK if mode.batch == 1 else 1
