"""Turning snapshots of a group of runs into their curves."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array, Labelled
from negfb_cli.engine.setup import Setup
from negfb_cli.metrics.snapshots import Snapshots

SNAPSHOT_BYTES = 2**23


class _Waiting(NamedTuple):
    """Records that have not been measured yet. The arrays of states are [run, record, word]."""

    positions: Array
    phases: Array
    steps: Array
    steps_before: Array
    states: Array
    states_before: Array
    rates: Array


class Recorder:
    """Collects snapshots and measures them in stacks, which is far faster than one by one."""

    def __init__(
        self, with_weights: bool, step: int, states: Array, curves: dict[str, Labelled]
    ) -> None:
        """Continue `curves`, whose last record, if any, was of these states at this step."""
        self.with_weights, self.last = with_weights, (step, states)
        self._count = curves["curves/step"].values.shape[1] if curves else 0
        self._pieces = {path: [(np.arange(self._count), curve)] for path, curve in curves.items()}
        self._waiting: dict[Setup, list[_Waiting]] = {}
        self._bytes = 0

    def __getitem__(self, rows: Array | list[int]) -> "Recorder":
        curves = {path: Labelled(v[rows], axes) for path, (v, axes) in self.curves().items()}
        return Recorder(self.with_weights, self.last[0], self.last[1][rows], curves)

    def add(
        self, setups: list[Setup], phases: Array, steps: Array, states: Array, rates: Array
    ) -> None:
        (step, state), count = self.last, len(steps)
        both = np.concatenate([state[:, None], states], axis=1)
        clocks = self._count + np.arange(count), phases, steps, np.append(step, steps[:-1])
        records: dict[Setup, list[int]] = {}
        for at, setup in enumerate(setups):
            records.setdefault(setup, []).append(at)
        for setup, listed in records.items():
            own: Any = listed if len(listed) < count else slice(None)  # A slice makes no copy.
            of_runs = (each[:, own] for each in (both[:, 1:], both[:, :-1], rates))
            waiting = _Waiting(*(each[own] for each in clocks), *of_runs)
            self._waiting.setdefault(setup, []).append(waiting)
        self.last, self._count = (int(steps[-1]), both[:, -1]), self._count + count
        self._bytes += both.nbytes
        if self._bytes > SNAPSHOT_BYTES:
            self._measure()

    def curves(self) -> dict[str, Labelled]:
        """Where a metric was not taken, or had fewer values, it is NaN."""
        self._measure()
        curves = {path: assembled(pieces, self._count) for path, pieces in self._pieces.items()}
        self._pieces = {path: [(np.arange(self._count), curve)] for path, curve in curves.items()}
        return curves

    def _measure(self) -> None:
        for setup, waiting in self._waiting.items():
            columns = zip(*waiting, strict=True)
            joined = _Waiting(*(np.concatenate(each, axis=each[0].ndim // 2) for each in columns))
            for name, values, axes in self._values(setup, joined):
                piece = joined.positions, Labelled(values, ("record", *axes))
                self._pieces.setdefault(f"curves/{name}", []).append(piece)
        self._waiting, self._bytes = {}, 0

    def _values(
        self, setup: Setup, records: _Waiting
    ) -> Iterator[tuple[str, Array, tuple[str, ...]]]:
        shape, network = records.states.shape[:2], setup.network
        yield "step", np.broadcast_to(records.steps, shape), ()
        yield "phase", np.broadcast_to(records.phases, shape), ()
        inputs = {"": setup.input} | {f"_on_{name}": probe for name, probe in setup.probes.items()}
        before = records.steps_before, records.states_before
        for suffix, input in inputs.items():
            taken = Snapshots.of(
                network, input, records.steps, records.states, before, records.rates, setup.input
            )
            for metric in setup.metrics:
                if not metric.once and not (suffix and metric.unsuitable(network, input)):
                    values = metric.measure(taken)
                    yield (
                        metric.name + suffix,
                        values.reshape(shape + values.shape[1:]),
                        metric.axes,
                    )
        for name, variable in network.learned.items() if self.with_weights else []:
            yield name, np.array(network.fields(records.states)[name]), variable.axes


def assembled(pieces: list[tuple[Array, Labelled]], length: int) -> Labelled:
    """Pieces [run, position, ...] put at their positions, with NaN between them."""
    first = pieces[0][1]
    if len(pieces) == 1 and first.values.shape[1] == length:
        return first
    shape = np.max([piece.values.shape[2:] for _, piece in pieces], axis=0).astype(int)
    whole = np.full(
        (len(first.values), length, *shape), np.nan if first.values.dtype.kind == "f" else -1
    )
    for positions, (values, _) in pieces:
        corner: Any = ..., *map(slice, values.shape[2:])
        whole[corner][:, positions] = values
    return Labelled(whole, first.axes)
