"""Everything about a run that can be decided, or refused, before it starts."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from negfb_cli.base import limits
from negfb_cli.base.refusal import Refusal, dotted
from negfb_cli.compile.running import work
from negfb_cli.engine.run_inputs import RunInputs, inherited
from negfb_cli.engine.setup import Setup, set_up
from negfb_cli.engine.stage import Stage, staged
from negfb_cli.engine.timeline import Timeline, fixed_timeline, open_timeline
from negfb_cli.inputs.preprocessing import Fitted
from negfb_cli.model.blame import blaming_plugins
from negfb_cli.spec.changes import within
from negfb_cli.spec.record import USUAL_POINTS
from negfb_cli.spec.settings import Phase, RunSettings
from negfb_cli.spec.spec import Run

MEASURING_SHARE = 0.06  # of a run's samples, that sampled metrics may take by default
FREE_WORK = 10**8  # operations that take no time worth saving


@dataclass(frozen=True, eq=False)
class Plan:
    settings: RunSettings
    stages: list[Stage]  # one for each phase
    timeline: Timeline

    def phase(self, leg: int) -> int:
        return leg % len(self.stages)

    @functools.cached_property
    def rounds(self) -> dict[int, Stage]:
        return {}

    def stage(self, leg: int) -> Stage:
        """A round gets the learning rates of a run of its length."""
        if not self.timeline.is_open:
            return self.stages[self.phase(leg)]
        if leg not in self.rounds:
            (first,), (start, end) = self.stages, self.timeline.span(leg)
            self.rounds[leg] = staged(first.setup, first.phase, self.settings.schedule, end - start)
        return self.rounds[leg]

    @functools.cached_property
    def stacking_key(self) -> object:
        """Runs for which this is equal can be stepped together."""
        return self.timeline, [(each.network.code.digest, each.mode) for each in self.stages]

    def chosen(self, leg: int) -> dict[str, Any]:
        """What was left to negfb; a list over the phases where they differ."""
        stages = [self.stage(leg)] if self.timeline.is_open else self.stages
        paths = dict.fromkeys(path for stage in stages for path in stage.chosen)
        values = {path: [stage.chosen.get(path) for stage in stages] for path in paths}
        return {
            path: each[0] if each.count(each[0]) == len(each) else each
            for path, each in values.items()
        }


def plan_run(run: Run) -> Plan:
    """Runs that differ only in a swept rate, or in a seed that no input depends on, share one."""
    settings = run.variant.settings
    with run.variant.locating(), blaming_plugins():
        return _plan(settings, run.seed if settings.inputs_need_seed else 0, inherited(run))


@functools.lru_cache(maxsize=4)
def _plan(settings: RunSettings, seed: int, earlier: Fitted | None) -> Plan:
    schedule, setups = settings.schedule, _Setups(RunInputs(settings, seed, earlier))
    known: dict[int, Stage] = {}
    for at, phase in enumerate(settings.phases):
        if id(phase) not in known:
            with _in_phase(at, phase):
                steps = (phase.steps or 1) * schedule.cycles
                known[id(phase)] = staged(setups.of(at, phase), phase, schedule, steps)
    stages = [known[id(phase)] for phase in settings.phases]
    return Plan(settings, stages, _timeline(settings, stages[0]))


class _Setups:
    """Phases with the same rule and input share one."""

    def __init__(self, inputs: RunInputs) -> None:
        self.inputs = inputs
        self.known: dict[tuple[int, int], Setup] = {}

    def of(self, at: int, phase: Phase) -> Setup:
        if (key := (id(phase.rule), id(phase.input))) not in self.known:
            settings, input = self.inputs.settings, self.inputs.of_phase(at, phase)
            left_out = not settings.steps, self.inputs.leaves_rate_out
            shared = input, settings.record.metrics, self.inputs.probes(input), *left_out
            setup = set_up(phase.rule, *shared)
            first = next(iter(self.known.values()), setup)
            if setup.network.variables.keys() != first.network.variables.keys():
                # A parameter that was left open, such as a prior, can bring memory with it.
                setup = set_up(phase.rule, *shared, like=first.rule)
            if setup.network.variables != first.network.variables:
                message = "weights carry over, so no phase can change the network's size or memory"
                raise Refusal(message, f"schedule.phases.{at}")
            self.known[key] = replace(setup, chosen=self.inputs.chosen | setup.chosen)
        return self.known[key]


def _timeline(settings: RunSettings, first: Stage) -> Timeline:
    record, steps, network = settings.record, settings.steps, first.network
    each_sample, batch = work(network.code), first.mode.batch
    points = record.points or USUAL_POINTS
    if record.points is None and (taken := first.setup.samples_per_record):
        spare = MEASURING_SHARE * (steps or 0) * batch + FREE_WORK / each_sample
        points = max(2, min(points, int(spare / taken)))
    if steps is None:
        if not network.outputs:
            raise Refusal(
                f"missing; {network.name} never converges, so give the number of steps",
                "schedule.steps",
            )
        most_work = limits.PREDICTED_WORK if first.setup.judged else limits.OPEN_WORK
        usual = min(limits.OPEN_SAMPLES, most_work // each_sample) // batch
        return open_timeline(settings.schedule.max_steps or max(1, usual), points, record.spacing)
    if steps > 2**53:
        raise Refusal("the total is more than the limit of 2^53 steps", "schedule")
    lengths = tuple(phase.steps or 0 for phase in settings.phases)
    return fixed_timeline(lengths, settings.schedule.cycles, points, record.spacing)


@contextmanager
def _in_phase(at: int, phase: Phase) -> Iterator[None]:
    """Blame the phase for refusals of the settings that it changed."""
    try:
        yield
    except Refusal as refusal:
        if any(within(refusal.key, path) for path in phase.paths):
            refusal.key = dotted("schedule.phases", at, refusal.key.removeprefix("schedule."))
        raise
