"""Making blocks of updates for several groups at once, and finding where a run broke."""

import itertools
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array, address
from negfb_cli.base.refusal import Refusal
from negfb_cli.compile.loop import Loop, addresses
from negfb_cli.compile.program import ARRAYS
from negfb_cli.compile.running import learner
from negfb_cli.engine.feed import Feed
from negfb_cli.engine.group import Group
from negfb_cli.engine.recorder import SNAPSHOT_BYTES
from negfb_cli.engine.stage import Stage
from negfb_cli.inputs.input import Input
from negfb_cli.model.step import FINISH, Step
from negfb_cli.model.step_bench import Bench

SEARCH_WAYS = 32
STATE, CONSTANTS, SUPPLIES, FACTORS, RESULTS = 0, 1, slice(2, 4), 4, 5  # among `ARRAYS`


class Break(NamedTuple):
    leg: int
    step: int  # the last at which the state was finite
    state: Array
    error: str | None  # of a step that raised an exception


class Stepper:
    """Goes through consecutive blocks, which may lie in different legs."""

    def __init__(self, groups: list[Group], feeds: list[Feed], stops: Array) -> None:
        """The `stops` include the end of each block."""
        self.groups, self.feeds, self.stops = groups, feeds, stops
        self.network = feeds[0].network
        self.states = np.concatenate([group.states for group in groups])
        self.results = np.empty((len(self.states), len(stops), self.network.words))
        self.owners = [(group, seed) for group in groups for seed in group.runs.seeds.tolist()]
        edges = itertools.accumulate(map(len, groups), initial=0)
        self.rows = list(itertools.starmap(slice, itertools.pairwise(edges)))
        self.passed = [0, *stops.searchsorted([feed.end for feed in feeds], "right").tolist()]
        # For each block and run, the addresses of `program.ARRAYS`.
        self.tables = np.zeros((len(feeds), len(self.states), len(ARRAYS)), np.int64)
        size = 8 * self.network.words
        self.tables[..., RESULTS] = addresses(self.results) + size * np.c_[self.passed[:-1]]
        self.tables[..., STATE] = self.tables[..., RESULTS] - size
        self.tables[0, :, STATE] = addresses(self.states)
        self._held: list[tuple[Array, Array]] = []  # what the present block's table points to
        self._lots: dict[tuple[Input, ...], list[list[int]]] = {}

    def learn(self) -> Array:
        """The states [run, stop, word]."""
        for at, feed in enumerate(self.feeds):
            table, lots = self._table(at), self._sharing_samples(feed.leg)
            stops = self.stops[self.passed[at] : self.passed[at + 1]] - feed.now
            loop = self._loop(feed)
            # Few are drawn at a time, to stay in cache.
            for first in range(0, len(lots), loop.lanes):
                self._learn(feed, loop, lots[first : first + loop.lanes], table, stops)
        return self.results

    def find_break(self, row: int) -> Break:
        """Testing every step would be slow, so the first bad one is searched for afterwards."""
        first_bad = self.stops[self.is_finite(self.results[row]).argmin()]
        at, feed = next(each for each in enumerate(self.feeds) if first_bad <= each[1].end)
        state = self.results[row, self.passed[at] - 1] if at else self.states[row]
        table, (samples, draws) = self._table(at)[[row]], self._supplies(feed, row)
        table[0, SUPPLIES] = address(samples), address(draws)
        good, bad = 0, int(first_bad - feed.now)
        ways = int(np.clip(SNAPSHOT_BYTES // state.nbytes, 1, SEARCH_WAYS))
        while bad - good > 1:
            stops = np.arange(good, bad, -(-(bad - good) // (ways + 1)))[1:]
            results = np.empty((len(stops), len(state)))
            table[0, RESULTS] = address(results)
            self._loop(feed)(table, stops)
            count = int(np.append(self.is_finite(results), False).argmin())
            good, state = (int(stops[count - 1]), results[count - 1]) if count else (good, state)
            bad = int(stops[count]) if count < len(stops) else bad
        stage = self.owners[row][0].plan.stage(feed.leg)
        error = _error(stage, state, samples[good * feed.mode.stride :], draws[good])
        return Break(feed.leg, feed.now + good, state, error)

    def is_finite(self, states: Array) -> Array:
        return np.asarray(np.isfinite(states[..., : self.network.kept_words]).all(axis=-1))

    def _loop(self, feed: Feed) -> Loop:
        return learner(feed.network.code, feed.mode, len(self.states))

    def _table(self, at: int) -> Array:
        """Of one block, still without the samples and draws."""
        table, feed = self.tables[at], self.feeds[at]
        leg, steps = feed.leg, range(feed.now, feed.end)
        self._held = [
            (group.constants(leg, steps.start), group.factors(leg, steps)) for group in self.groups
        ]
        for rows, (constants, factors) in zip(self.rows, self._held, strict=True):
            table[rows, CONSTANTS], table[rows, FACTORS] = addresses(constants), address(factors)
        return np.asarray(table)

    def _sharing_samples(self, leg: int) -> list[list[int]]:
        """The rows of the runs that have one input and seed."""
        inputs = tuple(group.plan.stage(leg).setup.input for group in self.groups)
        if inputs not in self._lots:
            lots: dict[object, list[int]] = {}
            for row, (group, seed) in enumerate(self.owners):
                lots.setdefault((group.plan.stage(leg).setup.input, seed), []).append(row)
            self._lots[inputs] = list(lots.values())
        return self._lots[inputs]

    def _learn(
        self, feed: Feed, loop: Loop, lots: list[list[int]], whole: Array, stops: Array
    ) -> None:
        supplies = [self._supplies(feed, rows[0]) for rows in lots]
        table = whole.take([row for rows in lots for row in rows], axis=0)
        places = [(address(samples), address(draws)) for samples, draws in supplies]
        table[:, SUPPLIES] = [place for place, rows in zip(places, lots, strict=True) for _ in rows]
        loop(table, stops)

    def _supplies(self, feed: Feed, row: int) -> tuple[Array, Array]:
        group, seed = self.owners[row]
        input = group.plan.stage(feed.leg).setup.input
        return feed.samples(group.sampler(input, seed), input.seen), feed.draws(seed)


def _error(stage: Stage, state: Array, samples: Array, draws: Array) -> str | None:
    """Repeat a step's update outside the loop, to see whether it raises an exception."""
    if not isinstance(code := stage.network.code, Step):
        return None
    fields = stage.network.fields(state[None])
    values = {name: fields[name] for name in stage.network.variables}
    bench = Bench(code, stage.network.parameters, values, stage.mode.summed)
    bench.set_rates(stage.pacing.rates)
    try:
        bench.respond(samples[: stage.mode.batch], draws)
        bench.call(FINISH)
    except Refusal as refusal:
        return str(refusal)
    return None
