"""Computing stacks of runs one after another in one process, and saving them as it goes."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.engine.simulation import Simulation, stack_size
from negfb_cli.results.manifest import Manifest
from negfb_cli.results.parts import Unsaved
from negfb_cli.results.store import Store
from negfb_cli.spec.spec import Runs, Spec

PART_BYTES = 2**24
OPEN_LENGTH = 10**6  # steps that an open-ended run counts for in the progress bar
# Saves come often at first, and more rarely as the command goes on.
FIRST_SAVE_SECONDS, LONGEST_SECONDS_UNSAVED, SHARE_OF_AGE_UNSAVED = 2.0, 60.0, 0.25
WORK_PER_SAVE = 20  # times as long as the save took


class Worker:
    def __init__(self, spec: Spec, manifest: Manifest, store: Store) -> None:
        self.spec, self.manifest, self.store = spec, manifest, store
        self.held = store.look(manifest)  # what had been saved when the work was shared out
        self.work_done = 0.0
        self._lengths = np.array(
            [each.settings.steps or OPEN_LENGTH for each in spec.variants], float
        )
        self._longest_unsaved = _longest_unsaved()
        self._born = time.monotonic()
        self._due = self._born + min(FIRST_SAVE_SECONDS, self._longest_unsaved)
        self._checkpoint: Path | None = None

    def make(self, lots: Iterator[Array], share: int, go_on: Callable[[float], bool]) -> None:
        """Compute runs until `go_on`, which is told the work done so far, returns False.

        At most `share` are taken on at once. The last that finish are left in `store.unsaved`.
        """
        waiting = np.empty(0, np.int64)
        while len(waiting) or len(waiting := next(lots, waiting)):
            room = min(share, stack_size(self.spec[int(waiting[0])]))
            while len(waiting) < room and (more := next(lots, None)) is not None:
                waiting = np.append(waiting, more)
            simulation = Simulation.of(Runs(self.spec, waiting[:room]), self.held.checkpoints)
            if not self._finish(simulation, self.work(waiting[: simulation.size]), go_on):
                return
            waiting = waiting[simulation.size :]

    def work(self, runs: Array) -> float:
        """What these runs count for in the progress that is shown."""
        return float(self._lengths[self.spec.variant_of[runs // self.spec.header.repeats]].sum())

    def _finish(self, simulation: Simulation, work: float, go_on: Callable[[float], bool]) -> bool:
        before, wanted = self.work_done, True
        while wanted and not simulation.finished:
            for made in simulation.advance():
                self.store.unsaved.add(self.manifest, *made)
            self.work_done = before + work * simulation.progress
            wanted = go_on(self.work_done)
            is_due = self.store.unsaved.bytes >= PART_BYTES or time.monotonic() >= self._due
            if is_due or not (wanted or simulation.finished):
                self.save(simulation)
        return wanted

    def save(self, simulation: Simulation | None = None) -> None:
        """Write the finished runs, and a checkpoint of the others that replaces the last one."""
        # Measuring a checkpoint can take far longer than writing it, so it counts too.
        started, outdated = time.monotonic(), self._checkpoint
        under_way = simulation.checkpoints() if simulation else []
        if not (under_way or self.store.unsaved):
            return
        self.store.begin(self.manifest)
        if self.store.unsaved:
            self.store.save(self.store.unsaved)
            self.store.unsaved, self._checkpoint = Unsaved(), None
        if under_way:
            checkpoint = Unsaved()
            for made in under_way:
                checkpoint.add(self.manifest, *made)
            self._checkpoint = self.store.save(checkpoint)
        if outdated:
            outdated.unlink(missing_ok=True)
        now = time.monotonic()
        pause = max(FIRST_SAVE_SECONDS, SHARE_OF_AGE_UNSAVED * (now - self._born))
        self._due = now + max(min(pause, self._longest_unsaved), WORK_PER_SAVE * (now - started))

    def forked(self) -> None:
        """Let go of what the parent process will save."""
        self.store.unsaved, self._checkpoint, self.work_done = Unsaved(), None, 0.0


def _longest_unsaved() -> float:
    name = "NEGFB_SAVE_SECONDS"
    try:
        return float(os.environ.get(name) or LONGEST_SECONDS_UNSAVED)
    except ValueError:
        raise Refusal("should be a number of seconds", place=name) from None
