"""What theory, metrics and automatic rates know about an input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.landscapes import Landscape
from negfb_cli.inputs.source import Signal, Source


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
        if self._diagonal:
            return np.asarray(filters * self.covariance.diagonal() @ filters.mT)
        return np.asarray(filters @ self.covariance @ filters.mT)

    def source_gains(self, filters: Array) -> Array:
        """F times the mixing: how much of each source each output carries."""
        return filters if self.mixing is None else np.asarray(filters @ self.mixing)

    def whitening(self) -> Array:
        """The map to uncorrelated channels of unit variance, one for each independent direction.

        It is symmetric, unless the channels are dependent or of vastly different scales.
        """
        if self.rank == self.channels:
            return np.asarray(self.eigenvectors / np.sqrt(self.eigenvalues) @ self.eigenvectors.T)
        # Beside a far louder channel, a real one would pass for rounding error.
        deviations = np.sqrt(self.covariance.diagonal())
        gains = 1 / np.where(deviations > 0, deviations, np.inf)
        values, vectors = _spectrum(self.covariance * np.outer(gains, gains))
        return np.asarray((vectors[:, values > 0] / np.sqrt(values[values > 0])).T * gains)

    @cached_property
    def _diagonal(self) -> bool:
        C = self.covariance
        return bool(np.count_nonzero(C) == np.count_nonzero(C.diagonal()))

    @cached_property
    def _decomposition(self) -> tuple[Array, Array]:
        if self._diagonal:
            order = np.argsort(-self.covariance.diagonal(), kind="stable")
            return self.covariance.diagonal()[order], np.eye(self.channels)[:, order]
        return _spectrum(self.covariance)


def _spectrum(covariance: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(covariance)
    # Single precision in a file leaves a dependent channel some 1e-14 of the variance.
    values[values < values[-1] * 1e-13] = 0
    return values[::-1], vectors[:, ::-1]
