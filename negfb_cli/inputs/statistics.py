"""What theory, metrics and automatic rates know about an input."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from negfb_cli.base.arrays import Array, is_diagonal, times
from negfb_cli.inputs.batch_solution import BatchSolution
from negfb_cli.inputs.eigen import IN_STAGES_FROM
from negfb_cli.inputs.landscapes import Landscape
from negfb_cli.inputs.mixing import Mixer
from negfb_cli.inputs.source import Signal, Source
from negfb_cli.inputs.spectrum import ACCURATE, RESOLVED, Spectrum
from negfb_cli.inputs.stack import rescaled
from negfb_cli.kernels.random.stream import Stream

# Channels that depend on each other exactly keep eigenvalues of up to this share of the largest
# once they have been through single precision, which the saved digits need not show.
RESOLVED_IN_FILES = 1e-10
TYPICAL = Stream(("typical",))


@dataclass(frozen=True, eq=False)
class Statistics:
    """The channels x = mixing s + noise, for the sources s of `signal`."""

    signal: Signal
    mixer: Mixer | None  # None: the sources are the channels
    noise_covariance: Array | None
    sources_known: bool  # False for recordings that came already mixed
    sample: Callable[[int], Array]  # that many typical samples; not those that a run learns from
    sources: tuple[Source, ...] = ()
    landscape: Landscape | None = None  # a search rule's input, which has no channels
    rounding: Array | None = None  # the covariance of the error from the files' last digits
    batch_solution: Callable[[], BatchSolution | None] = lambda: None  # see `Input.batch_solution`

    @property
    def mixing(self) -> Array | None:
        return self.mixer.matrix if self.mixer else None

    @property
    def channels(self) -> int:
        return self.mixer.channels if self.mixer else self.signal.count

    @property
    def mean(self) -> Array:
        """E[x], which is zero unless a source keeps its mean."""
        if not (mean := self.signal.mean).any():
            return np.zeros(self.channels)
        return mean if self.mixing is None else np.asarray(self.mixing @ mean)

    @property
    def total_variance(self) -> float:
        known = self._known_eigenvalues
        return float(np.trace(self.covariance) if known is None else known.sum())

    @cached_property
    def signal_covariance(self) -> Array:
        return self._mixed(self.signal.covariance)

    @cached_property
    def covariance(self) -> Array:
        """C = E[x x^T]."""
        return self._noisy(self.signal_covariance)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The spectrum of C."""
        floor = RESOLVED if self.sources_known else RESOLVED_IN_FILES
        return Spectrum(self.covariance, floor, self.rounding)

    @cached_property
    def centred_spectrum(self) -> Spectrum:
        """The spectrum of the covariance about the mean."""
        signal = self.signal
        if not signal.mean.any():
            return self.spectrum
        # Files are centred first, because subtracting a large mean's square would lose digits.
        shift = signal.mean / np.where(signal.scale == 0, 1, signal.scale)
        signal = rescaled(signal, signal.offset + shift, signal.scale)
        spread = signal.covariance - np.outer(signal.mean, signal.mean)
        return replace(self.spectrum, covariance=self._noisy(self._mixed(spread)))

    @cached_property
    def eigenvalues(self) -> Array:
        """The eigenvalues of C, descending; exactly zero where they are only rounding error."""
        known = self._known_eigenvalues
        return self.spectrum.values if known is None else -np.sort(-known)

    @cached_property
    def eigenvectors(self) -> Array:
        """As columns, in the order of the eigenvalues."""
        known = self._known_eigenvalues
        if known is not None and self.mixer and self.mixer.is_rotation:
            return self.mixer.matrix[:, np.argsort(-known, kind="stable")]
        return self.spectrum.vectors

    @property
    def rank(self) -> int:
        return self.spectrum.rank if self._known_eigenvalues is None else self.channels

    @cached_property
    def _known_eigenvalues(self) -> Array | None:
        """Those of uncorrelated sources that are only rotated, or that have one variance."""
        if not (self.mixer and is_diagonal(self.signal.covariance)):
            return None
        variances, singular = self.signal.covariance.diagonal(), self.mixer.singular_values
        if singular is not None and not np.ptp(variances):
            variances = variances[0] * singular**2
        elif not self.mixer.is_rotation:
            return None
        if self.noise_covariance is not None:
            variances = variances + self.noise_covariance.diagonal()
        return variances if variances.min() > ACCURATE * variances.max() else None

    def source_sample(self, count: int) -> Array:
        """The sources from which `sample` is mixed."""
        return self.signal.in_random_order().sampler(TYPICAL)(0, count)

    def output_covariance(self, filters: Array) -> Array:
        """F C F^T, for a stack of filters F."""
        return np.asarray(times(filters, self.covariance) @ filters.mT)

    def source_gains(self, filters: Array) -> Array:
        """F times the mixing: how much of each source each output carries."""
        return filters if self.mixing is None else np.asarray(filters @ self.mixing)

    def _mixed(self, covariance: Array) -> Array:
        if self.mixing is None:
            return covariance
        if self.channels >= IN_STAGES_FROM and is_diagonal(covariance):
            roots = self.mixing * np.sqrt(covariance.diagonal())
            return np.asarray(roots @ roots.T)  # of which BLAS works out only half
        return np.asarray(times(self.mixing, covariance) @ self.mixing.T)

    def _noisy(self, covariance: Array) -> Array:
        if self.noise_covariance is None:
            return covariance
        return np.asarray(covariance + self.noise_covariance)


def mean_field_samples(data: Statistics) -> Array:
    """N samples whose mean of x x^T is C. An update quadratic in x has its exact mean on them."""
    return np.ascontiguousarray((data.eigenvectors * np.sqrt(data.channels * data.eigenvalues)).T)
