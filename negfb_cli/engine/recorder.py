"""Turning snapshots of a run into its curves."""

from collections.abc import Iterator

import numpy as np

from negfb_cli.base.arrays import Array, Labelled
from negfb_cli.engine.feed import Feed
from negfb_cli.engine.machine import mean_updates
from negfb_cli.inputs.input import Input
from negfb_cli.metrics.metric import Snapshots

SNAPSHOT_BYTES = 2**23


def snapshots(feed: Feed, steps: Array, nets: Array, input: Input | None = None) -> Snapshots:
    """States to measure. The first is not among them, but is the one before the second."""
    stage, records = feed.stage, nets.view(np.recarray)
    if input is not None:
        stage = stage.on(input)
    return Snapshots(
        stage.rule,
        stage.input,
        steps[1:],
        records[1:],
        steps[:-1],
        records[:-1],
        lambda: mean_updates(stage, nets[1:], feed.factors(steps[1:])),
    )


def joined(stacks: list[Array]) -> Array:
    """As np.concatenate, which would drop the padding between a record's fields."""
    return np.concatenate([stack.view("f8") for stack in stacks]).view(stacks[0].dtype)


class Recorder:
    """Collects snapshots and measures them in stacks, which is far faster than one by one."""

    def __init__(self, step: int, net: Array, curves: dict[str, Labelled]) -> None:
        """Continue `curves`, whose last point, if any, was the state `net` at `step`."""
        self._steps, self._nets = [np.array([step])], [net.view("f8").copy().view(net.dtype)]
        self._feed: Feed | None = None
        self._pieces = {path: [(0, curve)] for path, curve in curves.items()}
        self._points = len(curves["curves/step"].values) if curves else 0

    def add(self, feed: Feed, steps: Array, nets: Array) -> None:
        if feed is not self._feed or sum(net.nbytes for net in self._nets) > SNAPSHOT_BYTES:
            self._measure()
        self._feed = feed
        self._steps.append(steps)
        self._nets.append(nets)

    def last(self) -> tuple[int, Array]:
        return int(self._steps[-1][-1]), self._nets[-1][-1:]

    def curves(self) -> dict[str, Labelled]:
        """Points at which a metric was not taken, or had fewer values, are NaN."""
        self._measure()
        return {path: assembled(pieces, self._points) for path, pieces in self._pieces.items()}

    def _measure(self) -> None:
        if self._feed is None or len(self._steps) == 1:
            return
        steps, nets = np.concatenate(self._steps), joined(self._nets)
        for name, values, axes in self._values(self._feed, steps, nets):
            piece = self._points, Labelled(values, ("record", *axes))
            self._pieces.setdefault(f"curves/{name}", []).append(piece)
        self._points += len(steps) - 1
        self._steps, self._nets = [steps[-1:]], [joined([nets[-1:]])]

    @staticmethod
    def _values(
        feed: Feed, steps: Array, nets: Array
    ) -> Iterator[tuple[str, Array, tuple[str, ...]]]:
        stage = feed.stage
        yield "step", steps[1:], ()
        yield "phase", np.full(len(steps) - 1, feed.plan.stages.index(stage)), ()
        inputs = {"": None} | {f"_on_{name}": probe for name, probe in stage.probes.items()}
        for suffix, probe in inputs.items():
            taken = snapshots(feed, steps, nets, probe)
            for metric in stage.metrics:
                if not metric.once and (not probe or not metric.unsuitable(stage.rule, probe)):
                    yield metric.name + suffix, metric.measure(taken), metric.axes
        if feed.plan.settings.record.weights:
            for name, variable in stage.layout.named("weights").items():
                yield name, nets[name][1:].copy(), variable.axes


def assembled(pieces: list[tuple[int, Labelled]], length: int) -> Labelled:
    """Pieces laid along their first axis from the given positions, with NaN between."""
    first = pieces[0][1]
    if len(pieces) == 1 and len(first.values) == length:
        return first
    shape = np.max([piece.values.shape[1:] for _, piece in pieces], axis=0).astype(int)
    whole = np.full((length, *shape), np.nan if first.values.dtype.kind == "f" else -1)
    for start, (values, _) in pieces:
        whole[start:][tuple(slice(size) for size in values.shape)] = values
    return Labelled(whole, first.axes)
