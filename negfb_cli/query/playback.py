"""A run's data files played in order through its final network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array, standardised
from negfb_cli.base.files import file_digest
from negfb_cli.base.refusal import Refusal
from negfb_cli.engine.plan import plan_run
from negfb_cli.engine.setup import Setup
from negfb_cli.inputs.files.limits import CHUNK_VALUES
from negfb_cli.inputs.files.recording import Medium
from negfb_cli.inputs.input import Input
from negfb_cli.inputs.recorded import Recorded
from negfb_cli.inputs.source import Sampler, Signal
from negfb_cli.inputs.stack import Stack, in_order
from negfb_cli.metrics.reference import ReferenceCorrelation
from negfb_cli.metrics.separation import UNMATCHED, correlations, matched_outputs
from negfb_cli.query.outputs import Frozen, frozen
from negfb_cli.results.result import Result
from negfb_cli.spec.spec import Spec

WHITE = 255
MATCHED_SAMPLES = 2**14


class Track(NamedTuple):
    """Signals of one role: the sources, the mixtures or the outputs."""

    names: list[str]
    draw: Sampler


@dataclass(frozen=True, eq=False)
class Playback:
    medium: Medium
    length: int  # samples
    input: Input  # in order, and not preprocessed
    seed: int
    channels: list[str]
    filter: Array | None  # a rule that is not linear has none
    W: Array | None  # which then stands for its receptive fields
    basis: Array | None  # results of version 0.1.0 have none
    network: Frozen
    undetermined: Array  # the outputs that match no component of the run's batch solution

    @cached_property
    def tracks(self) -> dict[str, Track]:
        """By role: "source" if they are known, "mixed" and "separated"."""
        return self._tracks(self.input)

    @property
    def tile(self) -> tuple[int, ...] | None:
        return self.input.picture_shape

    @property
    def frame_count(self) -> int:
        return self.length // int(np.prod(self.medium.frame))

    def blocks(self, role: str, start: int = 0, count: int | None = None) -> Iterator[Array]:
        """[sample, signal], a stretch at a time."""
        return self._blocks(self.tracks[role], start, self.length if count is None else count)

    def frames(self, role: str, frames: range, signals: slice = np.s_[:]) -> Iterator[Array]:
        """8-bit frames [signal, y, x], with a last axis for red, green and blue if in colour.

        Each signal spans black to white over all of them.
        """
        pixels, planes = int(np.prod(self.medium.frame)), [each[role] for each in self._planes]
        span = frames.start * pixels, len(frames) * pixels
        everything = (block for plane in planes for block in self._blocks(plane, *span))
        low, high = extremes(everything)[:, signals, None]
        gain = WHITE / np.where(high > low, high - low, np.inf)

        def levels(plane: Track, frame: int) -> Array:
            lines = (each.T[signals].copy() for each in self._blocks(plane, frame * pixels, pixels))
            parts = [np.rint((each - low) * gain).astype(np.uint8) for each in lines]
            return np.hstack(parts).reshape(-1, *self.medium.frame)

        for frame in frames:
            pictures = [levels(plane, frame) for plane in planes]
            yield np.stack(pictures, axis=-1) if pictures[1:] else pictures[0]

    def _blocks(self, track: Track, start: int, count: int) -> Iterator[Array]:
        step = max(1, CHUNK_VALUES // max(len(each.names) for each in self.tracks.values()))
        for first in range(start, start + count, step):
            yield track.draw(first, min(step, start + count - first))

    @cached_property
    def _planes(self) -> list[dict[str, Track]]:
        """What was learned on the grey of colour pictures separates each of their planes too."""
        signals = _colour_planes(self.input.signal) if self.medium.kind == "picture" else None
        planes = [self._tracks(replace(self.input, signal=each)) for each in signals or []]
        return planes or [self.tracks]

    def _tracks(self, input: Input) -> dict[str, Track]:
        tracks, mixed = {}, input.sampler(self.seed)
        if input.raw.sources_known:
            sources = Input(input.settings.replace(noise=0.0), input.signal, None)
            tracks["source"] = Track(
                _names("source", input.signal.count), sources.sampler(self.seed)
            )
        tracks["mixed"] = Track(_names("mixed", input.raw.channels), mixed)
        names, order, signs = self._arranged
        outputs = self._outputs(mixed)
        tracks["separated"] = Track(
            names, lambda start, count: outputs(start, count)[:, order] * signs
        )
        return tracks

    def _outputs(self, mixed: Sampler) -> Sampler:
        if not self.network.has_history:
            return lambda start, count: self.network.outputs(mixed(start, count))
        everything = cache(lambda: self.network.outputs(mixed(0, self.length)))
        return lambda start, count: everything()[start : start + count]

    @cached_property
    def _arranged(self) -> tuple[list[str], Array, Array]:
        """The names, order and signs that make the outputs match the sources."""
        data = self.input.raw
        if self.filter is not None:
            correlation = correlations(self.filter, data)
        else:
            y = self.network.outputs(
                data.sample(count := min(MATCHED_SAMPLES, CHUNK_VALUES // data.channels))
            )
            correlation = standardised(y).T @ standardised(data.source_sample(count))
        everyone, signs = np.arange(len(correlation)), np.ones(len(correlation))
        if not data.sources_known:
            if self.medium.kind in ("picture", "clip"):
                # Light adds, so a picture that falls as the channels rise is a negative.
                signs[correlation.sum(axis=1) < 0] = -1
            return _names("separated", len(everyone)), everyone, signs
        outputs = matched_outputs(correlation)
        sources = np.flatnonzero(outputs != UNMATCHED)
        spare = np.setdiff1d(everyone, outputs)
        signs[: len(sources)] = np.where(correlation[outputs[sources], sources] < 0, -1, 1)
        names = [f"separated-{at}" for at in sources] + [f"spare-output-{at}" for at in spare]
        return names, np.append(outputs[sources], spare), signs


def extremes(blocks: Iterable[Array]) -> Array:
    """The least and the greatest value of each signal."""
    low, high = np.inf, -np.inf
    for block in blocks:
        lines = np.ascontiguousarray(block.T)  # NumPy is slow to reduce along a long first axis
        low, high = np.minimum(low, lines.min(axis=1)), np.maximum(high, lines.max(axis=1))
    return np.array([low, high])


def unchanged_spec(result: Result) -> Spec:
    """The result's spec, if its data files are still those that it was run on."""
    try:
        spec = result.spec()
    except Refusal as refusal:
        message = f"the input cannot be opened again: {refusal.key}: {refusal.message}"
        remedy = "restore its files, and name any plug-in with --plugin"
        raise Refusal(f"{message}; {remedy}", place=str(result.path)) from None
    then, now = data_files(result), {path: file_digest(path) for path in spec.files()}
    # A file may have moved with the package, so one at a new path is known by its contents.
    changed = [path for path in now if then.get(path, now[path]) != now[path]]
    changed += [path for path in now if now[path] not in then.values()]
    present = {*now.values(), *(file_digest(path) for path in then.keys() - now if path.is_file())}
    changed += [path for path in then if then[path] not in present]
    if changed:
        message = f"{changed[0]} has been changed, added or removed since the run"
        raise Refusal(f"{message}; restore the files, or run again", place=str(result.path))
    return spec


def data_files(result: Result) -> dict[Path, str]:
    if result.attributes["format_version"] > 1 and not result.header.checksums:
        return {}  # Any files are those that a plug-in read.
    return {Path(path): sha for path, sha in result.files.items() if not path.endswith(".py")}


def playback(result: Result, spec: Spec, run: int) -> Playback | None:
    """None if the run has no outputs, or no sources from files."""
    final, plan, seed = result.of_run("final", run), plan_run(spec[run]), spec[run].seed
    leg = int(plan.timeline.legs_before(result.runs["steps_done"][run]))
    setup = plan.stages[plan.phase(leg)].setup
    opened = setup.input
    signal, recordings = in_order(opened.signal)
    if not recordings or (network := frozen(result, run)) is None:
        return None
    shown = min(recordings, key=lambda recording: recording.medium.kind == "table")
    input = Input(opened.settings.replace(preprocess=[]), signal, opened.mixer)
    named = opened.mixing is None and shown.width == input.raw.channels
    channels = shown.names if named else _names("mixed", input.raw.channels)
    W = final["W"] if "W" in final and final["W"].shape[1:] == (len(channels),) else None
    maps = final.get("filter"), W, final.get("basis")
    undetermined = _undetermined(setup, final.get("filter"))
    return Playback(shown.medium, shown.length, input, seed, channels, *maps, network, undetermined)


def _undetermined(setup: Setup, filter: Array | None) -> Array:
    """There are none in a run that is not compared with a batch solution."""
    if filter is None or not setup.has_reference or not (solution := setup.input.raw_solution):
        return np.empty(0, int)
    best = np.abs(solution.correlations(filter)).max(axis=1, initial=0)
    return np.flatnonzero(~(best >= 1 - ReferenceCorrelation.tolerance))


def _colour_planes(signal: Signal) -> list[Signal] | None:
    """The signal in red, green and blue, each shifted and scaled as the grey is."""
    if isinstance(signal, Stack):
        planes = [_colour_planes(part) for part in signal.parts]
        filled = [own or [part] * 3 for own, part in zip(planes, signal.parts, strict=True)]
        stacks: list[Signal] = [
            Stack(list(each), signal.columns) for each in zip(*filled, strict=True)
        ]
        return stacks if any(planes) else None
    if not isinstance(signal, Recorded) or not (colours := signal.recording.colour_planes()):
        return None
    return [Recorded(each, signal.order, signal.offset, signal.scale, "") for each in colours]


def _names(role: str, count: int) -> list[str]:
    return [f"{role}-{at}" for at in range(count)]
