"""A stack of runs that are stepped together, a block at a time."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.compile.loop import LANES
from negfb_cli.compile.running import fits_lanes, work
from negfb_cli.engine.feed import Feed
from negfb_cli.engine.group import LANDMARKS, Group
from negfb_cli.engine.outcomes import outcome_of
from negfb_cli.engine.plan import plan_run
from negfb_cli.engine.preflight import result_bytes
from negfb_cli.engine.recorder import SNAPSHOT_BYTES
from negfb_cli.engine.stepping import Break, Stepper
from negfb_cli.engine.timeline import union
from negfb_cli.engine.verdict import Verdicts, broken, judge
from negfb_cli.model.blame import blaming_plugins
from negfb_cli.results.outcome import Outcome
from negfb_cli.spec.spec import Run, Runs

MOST_RUNS, MOST_GROUPS, MOST_BLOCKS = 1024, 32, 64
ADVANCE_SECONDS = 0.02
STACK_WORK, STACK_BYTES = 2**27, 2**24  # up to which short runs are stacked


class Made(NamedTuple):
    indices: Array  # of the runs in their spec
    outcome: Outcome


def stack_size(run: Run) -> int:
    """How many runs like this one are best made together."""
    plan = plan_run(run)
    network, mode = plan.stages[0].network, plan.stages[0].mode
    by_work = STACK_WORK // (plan.timeline.last * mode.batch * work(network.code))
    states = 8 * network.words * (LANDMARKS + len(plan.timeline.stops))
    by_memory = STACK_BYTES // (states + result_bytes(plan))
    least = LANES if fits_lanes(network.code) else 1
    return max(least, min(by_work, by_memory, MOST_RUNS) // least * least)


class Simulation:
    """Call `advance` until `finished`. In between, `checkpoints` can be continued from."""

    def __init__(self, groups: list[Group], steps_done: int) -> None:
        self.groups, self.steps_done, self.timeline = groups, steps_done, groups[0].plan.timeline
        self.size = sum(map(len, groups))
        self._nearness, self._blocks = 0.0, 1
        for group in groups if steps_done == 0 else []:
            group.keep(np.zeros(1, np.int64), group.states[:, None])

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, runs: Runs, checkpoints: Callable[[Array], dict[int, Outcome]]) -> Self:
        """Takes as many of the first runs as can be stepped together, which is at least one."""
        groups: list[Group] = []
        steps_done, saved = 0, checkpoints(runs.indices)
        for some in runs.sharing_plans(alone=saved):
            plan, checkpoint = plan_run(some[0]), saved.get(some[0].index)
            own_steps = int(checkpoint.steps_done[0]) if checkpoint else 0
            if groups and (
                len(groups) == MOST_GROUPS
                or (plan.stacking_key, own_steps) != (groups[0].plan.stacking_key, steps_done)
            ):
                break
            group, steps_done = Group.begun(plan, some), own_steps
            groups.append(group.resumed(checkpoint) if checkpoint and steps_done else group)
        with blaming_plugins():
            return cls(groups, steps_done)

    @property
    def finished(self) -> bool:
        return not self.groups

    @property
    def progress(self) -> float:
        """From 0 to 1. For runs of open length, how near they are to their end."""
        share: float = (
            self._nearness if self.timeline.is_open else self.steps_done / self.timeline.last
        )
        return 1 - (1 - share) * sum(map(len, self.groups)) / self.size

    @np.errstate(all="ignore")
    def advance(self) -> list[Made]:
        """Make a few milliseconds' worth of updates. Returns the runs that have ended."""
        with blaming_plugins():
            feeds = list(self._feeds())
            ended, leg = list(self._learn(feeds)), feeds[-1].leg
            if self.timeline.is_judged(leg) and self.steps_done == self.timeline.span(leg)[1]:
                ended += self._judge(leg)
        return ended

    @np.errstate(all="ignore")
    def checkpoints(self) -> list[Made]:
        with blaming_plugins():
            return [self._made(group, self.steps_done, None) for group in self.groups]

    def _learn(self, feeds: list[Feed]) -> Iterator[Made]:
        now, leg, began = self.steps_done, feeds[0].leg, time.monotonic()
        stops = self.timeline.stops
        steps = stops[slice(*stops.searchsorted([now, feeds[-1].end], "right"))]
        wanted = union(steps, np.array([feed.end for feed in feeds]))
        stepper = Stepper(self.groups, feeds, wanted)
        results, kept = stepper.learn(), wanted.searchsorted(steps)
        # Where a run is cut changes none of its bits, so the clock may decide.
        is_quick = time.monotonic() - began < ADVANCE_SECONDS / 2
        self._blocks = min(2 * len(feeds), MOST_BLOCKS) if is_quick else max(1, len(feeds) - 1)
        finite, groups, row = stepper.is_finite(results[:, -1]), [], 0
        for group in self.groups:
            own, whole = results[row : row + len(group)], finite[row : row + len(group)]
            if self.timeline.is_judged(leg) and now == self.timeline.span(leg)[0]:
                group.landmarks[:] = group.states[:, None]
            for at in np.flatnonzero(~whole).tolist():
                yield self._broken(
                    group[[at]], stepper.find_break(row + at), steps, own[at : at + 1, kept]
                )
            row += len(group)
            if whole.any():
                group, own = (group, own) if whole.all() else (group[whole], own[whole])
                group.states = own[:, -1]
                group.keep(steps, own[:, kept])
                groups.append(group)
        self.groups, self.steps_done = groups, feeds[-1].end

    def _feeds(self) -> Iterator[Feed]:
        """The next blocks, while there is room for the states at their stops.

        A leg that is judged is not stepped together with any other.
        """
        now, timeline, plan = self.steps_done, self.timeline, self.groups[0].plan
        room = max(1, 2 * SNAPSHOT_BYTES // sum(group.states.nbytes for group in self.groups))
        leg, last = timeline.leg(now), int(timeline.stops.searchsorted(now, "right")) + room - 1
        furthest = timeline.span(leg)[1] if timeline.is_judged(leg) else timeline.edges[-2]
        end = int(min(timeline.stops[min(last, len(timeline.stops) - 1)], furthest))
        for _ in range(min(self._blocks, room)):
            yield (feed := Feed.at(plan, now).until(end))
            if (now := feed.end) >= end:
                return

    def _broken(self, group: Group, found: Break, steps: Array, states: Array) -> Made:
        count = steps.searchsorted(found.step, "right")
        group.keep(steps[:count], states[:, :count])
        group.states = found.state[None]
        return self._made(group, found.step, broken(group, found.leg, found.step, found.error))

    def _judge(self, leg: int) -> list[Made]:
        ended, going, nearness = [], [], [1.0]
        for group in self.groups:
            verdicts = judge(group, leg)
            if verdicts.settled.all():
                ended.append(self._made(group, self.steps_done, verdicts))
                continue
            if verdicts.settled.any():
                ended.append(
                    self._made(
                        group[verdicts.settled], self.steps_done, verdicts.of(verdicts.settled)
                    )
                )
            group.movements = verdicts.movement
            going.append(group[~verdicts.settled] if verdicts.settled.any() else group)
            nearness += verdicts.nearness[~verdicts.settled].tolist()
        self.groups, self._nearness = going, max(self._nearness, min(nearness))
        return ended

    def _made(self, group: Group, steps_done: int, verdicts: Verdicts | None) -> Made:
        is_broken = verdicts is not None and verdicts.status != "done"
        leg = self.timeline.leg(steps_done if is_broken else steps_done - 1)
        return Made(group.runs.indices, outcome_of(group, leg, steps_done, verdicts))
