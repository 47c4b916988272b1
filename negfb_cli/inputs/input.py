"""An input for one seed: its samples, and its statistics before and after preprocessing."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import under
from negfb_cli.inputs.generated import Generated
from negfb_cli.inputs.mixing import RandomMixing, mixing_matrix
from negfb_cli.inputs.recorded import FileSource
from negfb_cli.inputs.settings import InputSettings
from negfb_cli.inputs.source import Sampler, Signal, Source
from negfb_cli.inputs.stack import open_sources, rescaled
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.random.stream import Stream


@dataclass(frozen=True, eq=False)
class Input:
    """x = mixing s + noise, of which a rule sees `whitening` x, differenced if so asked."""

    settings: InputSettings
    signal: Signal
    mixing: Array | None
    whitening: Array | None = None

    @property
    def differenced(self) -> bool:
        return "difference" in self.settings.preprocess

    @property
    def mean(self) -> Array:
        """What centring took from each channel."""
        removed = self.signal.scale * self.signal.offset
        return np.asarray(removed if self.mixing is None else self.mixing @ removed)

    @functools.cached_property
    def raw(self) -> Statistics:
        """The unprocessed channels, on which metrics are taken."""
        return self._statistics(processed=False)

    @functools.cached_property
    def seen(self) -> Statistics:
        """The channels that the rule learns from."""
        if not self.settings.preprocess:
            return self.raw
        return self._statistics(processed=True)

    def sampler(self, seed: int) -> Sampler:
        """The samples that the run with this seed learns from."""
        return self._sampler(self.seen.signal, Stream((seed, "samples")), processed=True)

    def trained_on(self, training: "Input") -> "Input":
        """This input as a probe: its files take the training mean and scale.

        A probe that states other variances or centring for them keeps its own.
        """
        signal = self.signal
        if signal.count == training.signal.count and self._scaling == training._scaling:
            known = training.signal
            offset = np.where(known.recorded, known.offset, signal.offset)
            signal = rescaled(signal, offset, np.where(known.recorded, known.scale, signal.scale))
        return replace(self, signal=signal, whitening=training.whitening)

    @property
    def _scaling(self) -> list[object]:
        files = [source for source in self.settings.sources if isinstance(source, FileSource)]
        return [(source.variances, source.center) for source in files]

    def _sampler(self, signal: Signal, stream: Stream, processed: bool) -> Sampler:
        differenced, whitening = self._processing(processed)
        sources, noise = signal.sampler(stream), stream.branch("noise")
        deviation = math.sqrt(self.settings.noise)

        def draw(start: int, count: int) -> Array:
            x = sources(start, count)
            if self.mixing is not None:
                x = x @ self.mixing.T
            if deviation:
                white = deviation * noise.normal(start, count + differenced, x.shape[1])
                x = x + (np.diff(white, axis=0) if differenced else white)
            return x if whitening is None else x @ whitening.T

        return draw

    def _processing(self, processed: bool) -> tuple[bool, Array | None]:
        return (self.differenced, self.whitening) if processed else (False, None)

    def _statistics(self, processed: bool) -> Statistics:
        differenced, whitening = self._processing(processed)
        signal = _differenced(self.signal) if differenced else self.signal
        mixing, noise = self.mixing, None
        if self.settings.noise:
            noise = self.settings.noise * (1 + differenced) * np.eye(len(self.mean))
        if whitening is not None:
            mixing = whitening if mixing is None else whitening @ mixing
            noise = None if noise is None else whitening @ noise @ whitening.T

        @functools.lru_cache(maxsize=2)
        def sample(count: int) -> Array:
            return self._sampler(signal.shuffled(), Stream(("typical",)), processed)(0, count)

        return Statistics(
            signal,
            mixing,
            noise,
            sources_known=self.mixing is not None or not self.signal.recorded.any(),
            sample=sample,
            sources=tuple(self.settings.sources),
            landscape=self.settings.landscape,
        )


def open_input(settings: InputSettings, seed: int) -> Input:
    # Only a random mixing depends on the seed; other inputs are shared by all repeats.
    return _open_input(settings, seed if isinstance(settings.mixing, RandomMixing) else 0)


@functools.lru_cache(maxsize=4)
def _open_input(settings: InputSettings, seed: int) -> Input:
    signal, mixing = _open_signal(tuple(settings.sources)), None
    if settings.mixing is not None:
        with under("mixing"):
            mixing = mixing_matrix(settings.mixing, signal.count, seed)
    opened = Input(settings, signal, mixing)
    if "whiten" in settings.preprocess:
        return replace(opened, whitening=opened.seen.whitening())
    return opened


@functools.lru_cache(maxsize=8)
def _open_signal(sources: tuple[Source, ...]) -> Signal:
    if sources:
        return open_sources(list(sources))
    return Generated("none", lambda _: lambda _, count: np.empty((count, 0)), np.empty((0, 0)))


@functools.lru_cache(maxsize=8)
def _differenced(signal: Signal) -> Signal:
    return signal.differenced()
