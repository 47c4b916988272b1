"""The steps at which a run changes phase, is recorded and is judged."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from negfb_cli.base.arrays import Array

TAIL_SHARE, TAIL_POINTS = 0.1, 9
FIRST_ROUND = 64
ROUND_SHARE = 8  # each round gets this share of the recorded points


@dataclass(frozen=True, eq=False)
class Timeline:
    """A run is a series of legs: its visits to the phases or, if its length is open, its rounds.

    Each round is as long as all before it, and the run may end after any.
    """

    edges: Array  # the steps at which legs begin, and the last step
    records: Array
    is_open: bool

    @property
    def last(self) -> int:
        return int(self.edges[-1])

    def leg(self, step: int) -> int:
        """The one that makes the update that leaves this step."""
        return int(self.edges.searchsorted(step, side="right")) - 1

    def legs_before(self, steps: Array) -> Array:
        """The ones that lead to these steps; the first, for step 0."""
        return np.asarray(np.maximum(self.edges.searchsorted(steps) - 1, 0))

    def span(self, leg: int) -> tuple[int, int]:
        return int(self.edges[leg]), int(self.edges[leg + 1])

    def is_judged(self, leg: int) -> bool:
        return self.is_open or leg == len(self.edges) - 2

    def landmarks(self, leg: int) -> Array:
        """The steps on which a verdict rests, whatever is recorded: start, middle and tail."""
        start, end = self.span(leg)
        back = np.linspace(math.ceil(TAIL_SHARE * (end - start)), 0, TAIL_POINTS)
        return np.array([start, (start + end) // 2, *(end - np.rint(back))], np.int64)

    @functools.cached_property
    def stops(self) -> Array:
        """The steps at which the state is copied."""
        legs = range(len(self.edges) - 1)
        judged = legs if self.is_open else legs[-1:]
        return union(self.records, *map(self.landmarks, judged))

    @functools.cached_property
    def stop_is_recorded(self) -> Array:
        recorded = np.zeros(len(self.stops), bool)
        recorded[self.stops.searchsorted(self.records)] = True
        return recorded


@functools.lru_cache(maxsize=16)
def fixed_timeline(lengths: tuple[int, ...], cycles: int, points: int, spacing: str) -> Timeline:
    edges = np.cumsum([0, *lengths * cycles])
    spread = (
        np.geomspace(edges[-1], 1, points) if spacing == "log" else _evenly(0, edges[-1], points)
    )
    return Timeline(edges, union(edges, np.rint(spread)), is_open=False)


@functools.lru_cache(maxsize=16)
def open_timeline(limit: int, points: int, spacing: str) -> Timeline:
    """A remainder shorter than half a round is added to the round before."""
    doublings = (FIRST_ROUND << k for k in range(limit.bit_length()))
    edges = np.array([0, *(end for end in doublings if 3 * end <= 2 * limit), limit])
    count = max(1, points // ROUND_SHARE)
    rounds = [_evenly(start, end, count) for start, end in itertools.pairwise(edges)]
    if spacing == "log":
        rounds[0] = np.geomspace(1, edges[1], count)
    return Timeline(edges, union(edges, *map(np.rint, rounds)), is_open=True)


def _evenly(start: int, end: int, count: int) -> Array:
    return np.linspace(start, end, count + 1)


def union(*steps: Array) -> Array:
    ordered = np.sort(np.concatenate([each.astype(np.int64) for each in steps]))
    return ordered[np.diff(ordered, prepend=-1) > 0]
