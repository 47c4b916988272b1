"""Signals that are computed rather than read."""

from collections.abc import Callable

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.source import Sampler, Signal
from negfb_cli.kernels.random.stream import Stream


class Generated(Signal):
    """A signal with known moments.

    `memory` is the correlation of one sample with the next.
    """

    def __init__(
        self,
        description: str,
        sampler: Callable[[Stream], Sampler],
        covariance: Array,
        mean: Array | float = 0.0,
        kurtosis: Array | float = np.nan,
        memory: float = 0.0,
    ) -> None:
        self.description, self.covariance = description, covariance
        self.mean = np.zeros(self.count) + mean
        self.kurtosis = np.zeros(self.count) + kurtosis
        self.offset, self.scale = np.zeros(self.count), np.ones(self.count)
        self.recorded = np.zeros(self.count, dtype=bool)
        self._sampler, self._memory = sampler, memory

    def sampler(self, stream: Stream) -> Sampler:
        return self._sampler(stream)

    def differenced(self) -> Signal:
        def sampler(stream: Stream) -> Sampler:
            draw = self.sampler(stream)
            return lambda start, count: np.diff(draw(start, count + 1), axis=0)

        spread = self.covariance - np.outer(self.mean, self.mean)
        kurtosis = np.nan if self._memory else self.kurtosis / 2
        return Generated(
            self.description, sampler, 2 * (1 - self._memory) * spread, kurtosis=kurtosis
        )
