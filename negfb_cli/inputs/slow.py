"""The Gaussian process behind sources that vary slowly."""

import math
from collections.abc import Callable

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.native import Native
from negfb_cli.kernels.random.stream import Stream

REPLAYED_VALUES = 2**16


class SlowGaussian:
    """Stationary AR(1) processes of unit variance, whose correlation falls as exp(-lag / tau)."""

    def __init__(self, stream: Stream, width: int, tau: float) -> None:
        self.stream, self.width, self.keep = stream, width, math.exp(-1 / tau)
        self._rewind()

    def draw(self, start: int, count: int) -> Array:
        """After a jump, as on resuming, the process is replayed up to `start`."""
        if start < self.start:
            self._rewind()
        while (end := self.start + len(self.rows) - 1) < start:
            self._continue(end, min(start - end, REPLAYED_VALUES // self.width))
        self._continue(start, count)
        return self.rows[1:]

    def _rewind(self) -> None:
        # Row i is the process just before sample `start + i`.
        self.start, self.rows = 0, self.stream.branch("first").normal(0, 1, self.width)

    def _continue(self, start: int, count: int) -> None:
        last = self.rows[start - self.start]
        self.rows = np.vstack([last, self.stream.normal(start, count, self.width)])
        self.start = start
        _filter(self.rows.reshape(-1), self.width, self.keep)


@Native
def _filter(values: Array, width: int, keep: float) -> None:
    fresh = math.sqrt(1 - keep * keep)
    for i in range(width, len(values)):
        values[i] = keep * values[i - width] + fresh * values[i]


def lag_correlation(transform: Callable[[Array], Array], tau: float) -> float:
    """The correlation of consecutive values of the process once transformed, by quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)
    keep = math.exp(-1 / tau)
    following = keep * nodes[:, None] + math.sqrt(1 - keep**2) * nodes
    squared_steps = (transform(following) - transform(nodes)[:, None]) ** 2
    return float(1 - weights @ squared_steps @ weights / (4 * math.pi))
