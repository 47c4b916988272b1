"""What theory, metrics and automatic rates know about an input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from negfb_cli.base.arrays import Array, is_diagonal, per_deviation, times
from negfb_cli.inputs.landscapes import Landscape
from negfb_cli.inputs.source import Signal, Source

# The share of the largest eigenvalue below which one counts as zero. Channels that depend on each
# other exactly keep more than that once they are saved with six digits.
ROUNDING, ROUNDING_IN_FILES = 1e-13, 1e-10


@dataclass(frozen=True, eq=False)
class Statistics:
    """The channels x = mixing s + noise, for the sources s of `signal`."""

    signal: Signal
    mixing: Array | None  # None: the sources are the channels
    noise_covariance: Array | None
    sources_known: bool  # False for recordings that came already mixed
    sample: Callable[[int], Array]  # that many typical samples; not those that a run learns from
    sources: tuple[Source, ...] = ()
    landscape: Landscape | None = None  # a search rule's input, which has no channels

    @property
    def channels(self) -> int:
        return self.signal.count if self.mixing is None else len(self.mixing)

    @cached_property
    def signal_covariance(self) -> Array:
        if self.mixing is None:
            return self.signal.covariance
        return np.asarray(self.mixing @ self.signal.covariance @ self.mixing.T)

    @cached_property
    def covariance(self) -> Array:
        """C = E[x x^T]."""
        if self.noise_covariance is None:
            return self.signal_covariance
        return np.asarray(self.signal_covariance + self.noise_covariance)

    @property
    def eigenvalues(self) -> Array:
        """Of C, descending; exactly zero where they are only rounding error."""
        return self._decomposition[0]

    @property
    def eigenvectors(self) -> Array:
        """As columns, in the order of the eigenvalues."""
        return self._decomposition[1]

    @cached_property
    def rank(self) -> int:
        return int(np.count_nonzero(self.eigenvalues))

    def output_covariance(self, filters: Array) -> Array:
        """F C F^T, for a stack of filters F."""
        return np.asarray(times(filters, self.covariance) @ filters.mT)

    def source_gains(self, filters: Array) -> Array:
        """F times the mixing: how much of each source each output carries."""
        return filters if self.mixing is None else np.asarray(filters @ self.mixing)

    def whitening(self) -> Array:
        """The map to uncorrelated channels of unit variance, one for each independent direction.

        It is symmetric, unless the channels are dependent or of vastly different scales.
        """
        if self.rank == self.channels:
            return np.asarray(self.eigenvectors / np.sqrt(self.eigenvalues) @ self.eigenvectors.T)
        gains, values, vectors = self._correlation
        return np.asarray((vectors[:, values > 0] / np.sqrt(values[values > 0])).T * gains)

    @cached_property
    def _correlation(self) -> tuple[Array, Array, Array]:
        """Gains to unit variance, and the spectrum after them, in which no channel is faint."""
        gains = per_deviation(self.covariance.diagonal())
        floor = ROUNDING if self.sources_known else ROUNDING_IN_FILES
        return gains, *_spectrum(self.covariance * np.outer(gains, gains), floor)

    @cached_property
    def _decomposition(self) -> tuple[Array, Array]:
        if is_diagonal(self.covariance):
            order = np.argsort(-self.covariance.diagonal(), kind="stable")
            return self.covariance.diagonal()[order], np.eye(self.channels)[:, order]
        values, vectors = _spectrum(self.covariance, ROUNDING)
        if not self.sources_known and values[-1] < ROUNDING_IN_FILES * values[0]:
            values[np.count_nonzero(self._correlation[1]) :] = 0
        return values, vectors


def _spectrum(covariance: Array, floor: float) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(covariance)
    values[values < floor * values[-1]] = 0
    return values[::-1], vectors[:, ::-1]
