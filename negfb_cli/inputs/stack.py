"""Several entries of `input.sources`, side by side as one signal."""

import numpy as np

from negfb_cli.base.refusal import under
from negfb_cli.inputs.source import Sampler, Signal, Source
from negfb_cli.kernels.random import Stream


def open_sources(sources: list[Source]) -> Signal:
    signals = []
    for at, source in enumerate(sources):
        with under("sources", at):
            signals.append(source.open())
    return signals[0] if len(signals) == 1 else Stack(signals)


class Stack(Signal):
    """Signals that are independent of each other."""

    def __init__(self, parts: list[Signal]) -> None:
        self.parts = parts
        self.description = "; ".join(part.description for part in parts)
        for name in "mean", "kurtosis", "offset", "scale", "recorded":
            setattr(self, name, np.concatenate([getattr(part, name) for part in parts]))
        self.covariance = np.outer(self.mean, self.mean)
        ends = np.cumsum([part.count for part in parts])
        for part, end in zip(parts, ends, strict=True):
            own = slice(end - part.count, end)
            self.covariance[own, own] = part.covariance

    def sampler(self, stream: Stream) -> Sampler:
        samplers = [part.sampler(stream.branch(at)) for at, part in enumerate(self.parts)]
        return lambda start, count: np.hstack([draw(start, count) for draw in samplers])

    def differenced(self) -> Signal:
        return Stack([part.differenced() for part in self.parts])
