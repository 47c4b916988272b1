"""Runs that share a plan, and all that is held of them while they are under way."""

import functools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from negfb_cli.base.arrays import Array, Labelled
from negfb_cli.base.machine import cpu_name
from negfb_cli.compile.running import constants
from negfb_cli.engine.plan import Plan
from negfb_cli.engine.recorder import Recorder
from negfb_cli.engine.setup import Setup
from negfb_cli.engine.start import starting_states
from negfb_cli.engine.timeline import TAIL_POINTS
from negfb_cli.inputs.input import Input
from negfb_cli.inputs.source import Sampler
from negfb_cli.results.outcome import Outcome
from negfb_cli.spec.spec import Runs

LANDMARKS = 2 + TAIL_POINTS


@dataclass(eq=False)
class Group:
    """Every array leads with the axis of runs."""

    plan: Plan
    runs: Runs
    swept_rates: Array | None  # [run, weight], where the runs differ in them
    starts: Array
    states: Array
    landmarks: Array  # [run, landmark, word], of the present leg
    movements: Array  # how far each run moved in the round before
    recorder: Recorder
    cpus: str
    # Samplers outlast a leg, because a slow source's new one would start again from step 0.
    samplers: dict[tuple[Input, int], Sampler] = field(default_factory=dict)

    @classmethod
    def begun(cls, plan: Plan, runs: Runs) -> Self:
        stage = plan.stage(0)
        starts = starting_states(runs, stage.setup, stage.pilot.scales if stage.pilot else {})
        landmarks, movements = starts[:, None].repeat(LANDMARKS, axis=1), np.zeros(len(runs))
        recorder = Recorder(plan.settings.record.weights, 0, starts, {})
        rates = runs.rates(list(stage.network.learned))
        return cls(plan, runs, rates, starts, starts, landmarks, movements, recorder, cpu_name())

    def resumed(self, checkpoint: Outcome) -> Self:
        saved = {path: np.array(each.values) for path, each in checkpoint.arrays.items()}
        curves = {
            path: each for path, each in checkpoint.arrays.items() if path.startswith("curves/")
        }
        states, step = saved["resume/states"], int(saved["resume/recorded_step"][0])
        return replace(
            self,
            states=states[:, 0],
            landmarks=states[:, 2:],
            movements=saved["resume/movement"],
            recorder=Recorder(self.recorder.with_weights, step, states[:, 1], curves),
            cpus=" + ".join(dict.fromkeys([*checkpoint.cpu.split(" + "), self.cpus])),
        )

    def checkpoint(self) -> dict[str, Labelled]:
        step, recorded = self.recorder.last
        states = np.concatenate([self.states[:, None], recorded[:, None], self.landmarks], axis=1)
        return {
            "resume/states": Labelled(states, ("state", "word")),
            "resume/recorded_step": Labelled(np.full(len(self), step), ()),
            "resume/movement": Labelled(self.movements, ()),
        }

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, rows: Array | list[int]) -> Self:
        return replace(
            self,
            runs=self.runs.subset(rows),
            swept_rates=None if self.swept_rates is None else self.swept_rates[rows],
            starts=self.starts[rows],
            states=self.states[rows],
            landmarks=self.landmarks[rows],
            movements=self.movements[rows],
            recorder=self.recorder[rows],
        )

    def rates(self, leg: int) -> Array:
        """[run, weight], or one row for all."""
        return self.plan.stage(leg).rates[None] if self.swept_rates is None else self.swept_rates

    def learns(self) -> Array:
        """Whether each run has any rate above 0, in any phase, or needs none."""
        if self.swept_rates is not None:
            return np.asarray(self.swept_rates.any(axis=1))
        rates = np.array([stage.rates for stage in self.plan.stages])
        return np.full(len(self), rates.any() or not rates.size)

    def factors(self, leg: int, steps: Array | range) -> Array:
        """What the rates are multiplied by at these steps."""
        stage, timeline = self.plan.stage(leg), self.plan.timeline
        if stage.pacing.decay is None:
            return _ones(1 << len(steps).bit_length())[: len(steps)]
        if isinstance(steps, range):
            steps = np.arange(steps.start, steps.stop, dtype=float)
        start, end = timeline.span(leg) if stage.decays_alone else (0, timeline.last)
        return stage.pacing.decay.factors(steps - start, end - start)

    def constants(self, leg: int, step: int) -> Array:
        stage, rates = self.plan.stage(leg), self.rates(leg)
        network, noise = stage.network, stage.setup.rule.weight_noise
        steps = [step] * len(rates)
        return constants(network.code, network.parameters, steps, rates, stage.clips, noise)

    def sampler(self, input: Input, seed: int) -> Sampler:
        if (input, seed) not in self.samplers:
            self.samplers[input, seed] = input.sampler(seed)
        return self.samplers[input, seed]

    def keep(self, steps: Array, states: Array) -> None:
        """Take the states [run, stop, word] at some stops, of one judged leg or of others."""
        timeline = self.plan.timeline
        recorded = timeline.stop_is_recorded[timeline.stops.searchsorted(steps)]
        if recorded.any():
            self._record(steps[recorded], states[:, recorded])
        if len(steps) and timeline.is_judged(leg := int(timeline.legs_before(steps[-1]))):
            places, stops = np.nonzero(timeline.landmarks(leg)[:, None] == steps)
            self.landmarks[:, places] = states[:, stops]

    def _record(self, steps: Array, states: Array) -> None:
        legs, rates, setups = self.plan.timeline.legs_before(steps).tolist(), [], list[Setup]()
        for leg, count in Counter(legs).items():
            own = steps[len(setups) : len(setups) + count]
            rates.append(self.rates(leg)[:, None] * self.factors(leg, own)[:, None])
            setups += [self.plan.stage(leg).setup] * count
        phases = np.array([self.plan.phase(leg) for leg in legs])
        self.recorder.add(setups, phases, steps, states, np.concatenate(rates, axis=1))


@functools.lru_cache(maxsize=8)
def _ones(count: int) -> Array:
    return np.ones(count)
