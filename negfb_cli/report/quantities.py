"""Evaluating quantities on a result."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal, suggestion, under
from negfb_cli.base.settings import as_list
from negfb_cli.report.components import LEADING, narrowed, trimmed
from negfb_cli.report.grid import Point, partners, points_of, selected
from negfb_cli.results.result import Result
from negfb_cli.rules.common.rule import RULES
from negfb_cli.spec.quantity import Operand, Quantity

GAINS = "source_gains"
CLOCKS = ("step", "phase", "time")
GROUPS = ("curves", "final", "runs")  # where a bare name is looked for, in this order
HISTORY = "history"  # a `take` for panels, which keeps every record on the axis of time


@dataclass(frozen=True, eq=False)
class Measured:
    points: list[Point]
    values: Array  # [point, seed, time, component, ...]; one time, unless HISTORY is taken


class Reader:
    """A result seen as points and seeds.

    A time that a run did not reach gives NaN. Unless `strict`, a run under way gives its latest.
    """

    def __init__(self, result: Result, strict: bool) -> None:
        self.result, self.status = result, result.runs["status"]
        self.under_way = (self.status == "partial") & (not strict)
        self.points = points_of(result.header)
        self.repeats = result.header.repeats

    def runs(self, points: list[Point]) -> Array:
        """[point, seed]"""
        first = self.repeats * np.array([point.index for point in points])
        return np.asarray(first[:, None] + np.arange(self.repeats))

    def path(self, name: str) -> str:
        """Where a quantity's `of` lies in the file."""
        if name == GAINS and "filter" in self.result.final:
            return f"final/{GAINS}"
        for path in name, *(f"{group}/{name}" for group in GROUPS):
            if path in self._paths:
                return path
        if name.startswith("theory/"):
            raise Refusal(f"there is no prediction of {name.removeprefix('theory/')}")
        known = {path.split("/", 1)[1] for path in self._paths if path.startswith(GROUPS)}
        raise Refusal(f"{name} was not recorded; {suggestion(name, known)}", "of")

    @cached_property
    def metrics(self) -> list[str]:
        """The names of the metrics that were taken, as against weights and clocks."""
        final, asked = self.result.final, set[str]()
        for point in {point.case: point for point in self.points}.values():
            entries: Any = as_list(point.value("record.metrics") or [])
            asked.update(*([each] if isinstance(each, str) else each for each in entries))
            with suppress(Refusal):  # a plug-in's rule may be absent
                asked |= set(RULES.find(point.value("rule.name")).metrics)
        curves = [name for name in self.result.curves if name not in (*CLOCKS, *final)]
        return curves + [name for name in final if name in asked]

    def has_theory(self, quantity: Quantity) -> bool:
        return quantity.of in self.result.theory

    def axes(self, name: str) -> tuple[str, ...]:
        """What the components of a stored array count."""
        if (path := self.path(name)).startswith("runs/"):
            return ()
        axes = ("output", "source") if name == GAINS else self.result.axes(path)
        return tuple(axis for axis in axes if axis not in ("run", "record", "phase"))

    @np.errstate(all="ignore")
    def measure(self, quantity: Quantity, among: list[Point] | None = None) -> Measured:
        points = selected(among or self.points, quantity)
        runs = self.runs(points)
        values = self._in_time(quantity, runs.ravel())
        values = values.reshape(runs.shape + values.shape[1:])
        if values.dtype.kind != "f":
            return Measured(points, values)
        measured = Measured(points, narrowed(trimmed(values), quantity))
        for key, operation in ("minus", np.subtract), ("divided_by", np.divide):
            if (operand := getattr(quantity, key)) is not None:
                with under(key):
                    other = self.operand(operand, quantity.plain(), measured)
                    measured = Measured(points, operation(*aligned(measured.values, other)))
        if quantity.times is None:
            return measured
        return Measured(points, quantity.times * measured.values)

    def operand(self, operand: Operand, quantity: Quantity, measured: Measured) -> Array:
        """An operand's values beside those of a quantity, with axes of length 1 where constant."""
        if isinstance(operand, float):
            return np.full((1,) * LEADING, operand)
        if isinstance(operand, list):
            if measured.values.ndim > LEADING:
                return np.reshape(operand, (1,) * (measured.values.ndim - 1) + (-1,))
            if len(operand) != len(measured.points):
                count = f"{len(measured.points)} selected cases and sweep points"
                raise Refusal(f"{len(operand)} numbers are listed for {count}")
            return np.reshape(operand, (-1, 1, 1))
        other = self.measure(
            quantity.varied(operand) if isinstance(operand, Quantity) else quantity.predicted()
        )
        if other.points == measured.points:
            return other.values
        return other.values[partners(measured.points, other.points)]

    @cached_property
    def _paths(self) -> set[str]:
        groups = *GROUPS, "theory", "input"
        return {f"{group}/{name}" for group in groups for name in getattr(self.result, group)}

    def _in_time(self, quantity: Quantity, runs: Array) -> Array:
        """[run, time, ...]"""
        path = self.path(quantity.of or "")
        group, name = path.split("/", 1)
        stored = self._gains() if name == GAINS else getattr(self.result, group)[name]
        if group == "runs":
            return _column(stored)[runs, None]
        timed = quantity.phase is not None or quantity.at is not None
        if group == "final":
            if timed or quantity.take not in (None, "last"):
                remedy = "set record.weights for the weights' history, or take the end"
                raise Refusal(f"{name} is stored only at the end; {remedy}", "of")
            known = (self.status[runs] == "done") | self.under_way[runs]
            return _masked(stored[runs], known)[:, None]

        take = quantity.take or ("mean" if isinstance(quantity.at, tuple) else "last")
        records, inside, reached = self._window(quantity, take, runs)
        if group == "curves":
            inside &= (reached | self.under_way[runs] | (take == HISTORY))[:, None]
            values = stored[runs[:, None], records]
        elif "phase" in self.result.axes(path):
            values = stored[runs[:, None], self._phases[runs[:, None], records]]
        else:
            values = stored[runs[:, None].repeat(records.shape[1], axis=1)]
        return _taken(_masked(values, inside), inside, take)

    def _window(self, quantity: Quantity, take: str, runs: Array) -> tuple[Array, Array, Array]:
        """The records in a quantity's time, [run, position]; which of those positions count;
        and whether each run got to the end of that time.
        """
        steps = self.steps[runs]
        inside, reached = steps >= 0, self.status[runs] == "done"
        if take not in ("last", HISTORY) and not isinstance(quantity.at, int):
            inside &= steps > 0  # rates have no value at the start
        if quantity.phase is not None:
            visits = self.visits[runs]
            reached |= (inside & (visits > quantity.phase)).any(axis=1)
            start = np.where(inside & (visits < quantity.phase), steps, 0).max(axis=1)
            inside &= visits == quantity.phase
            steps = steps - start[:, None]
        if isinstance(quantity.at, tuple):
            reached |= (inside & (steps >= quantity.at[1])).any(axis=1)
            inside &= (quantity.at[0] <= steps) & (steps <= quantity.at[1])
        elif quantity.at is not None:
            reached = (inside & (steps >= quantity.at)).any(axis=1)
            nearest = np.where(inside, np.abs(steps - quantity.at), np.inf).argmin(axis=1)
            inside &= np.arange(steps.shape[1]) == nearest[:, None]
        first, count = inside.argmax(axis=1), inside.sum(axis=1)
        if take == "last":
            first, count = first + np.maximum(count - 1, 0), np.minimum(count, 1)
        positions = np.arange(max(1, count.max()))
        records = np.minimum(first[:, None] + positions, steps.shape[1] - 1)
        return records, positions < count[:, None], reached

    @cached_property
    def steps(self) -> Array:
        return self.result.curves["step"]

    @cached_property
    def _phases(self) -> Array:
        return self.result.curves["phase"]

    @cached_property
    def visits(self) -> Array:
        """[run, record]: the phase, counted on through cycles; -1 after a run's last record."""
        phases = self._phases
        visits = np.cumsum(np.diff(phases, prepend=phases[:, :1]) != 0, axis=1)
        return np.where(phases < 0, -1, visits)

    def _gains(self) -> Array:
        filters = self.result.final["filter"]
        if "mixing" not in self.result.input:
            return filters
        runs = np.arange(len(filters))
        last = Quantity.model_construct(of="input/mixing")
        mixing = self._in_time(last, runs)[:, 0]
        gains = np.full((*filters.shape[:2], max(mixing.shape[2], filters.shape[2])), np.nan)
        for run, F, A in zip(runs, filters, mixing, strict=True):
            A = A[~np.isnan(A[:, 0])]
            product = F[:, : len(A)] @ A if len(A) else F
            gains[run, :, : product.shape[1]] = product
        return gains


def aligned(values: Array, other: Array) -> tuple[Array, Array]:
    """Two quantities in one shape. What lacks the other's last axes holds along them."""
    if {values.dtype.kind, other.dtype.kind} != {"f"}:
        raise Refusal("text can only be compared with a word, by equals")
    axes = max(values.ndim, other.ndim)
    first, second = (each[(..., *[None] * (axes - each.ndim))] for each in (values, other))
    try:
        first, second = np.broadcast_arrays(first, second)
    except ValueError:
        sizes = [" x ".join(map(str, each.shape[LEADING:])) or "1" for each in (values, other)]
        raise Refusal(f"{sizes[0]} values cannot be paired with {sizes[1]}") from None
    return first, second


def _column(values: Array) -> Array:
    return values.astype(float) if values.dtype.kind in "biuf" else values


def _masked(values: Array, known: Array) -> Array:
    """As floats, with NaN where not known. `known` has the leading axes."""
    return np.where(known[(..., *[None] * (values.ndim - known.ndim))], values, np.nan)


def _taken(values: Array, inside: Array, take: Any) -> Array:
    if take in ("last", HISTORY):
        return values
    if take == "all":
        return values[:, None]
    counted = inside[(..., *[None] * (values.ndim - 2))]
    if take == "mean":
        taken = values.sum(axis=1, where=counted) / counted.sum(axis=1)
    elif take == "min":
        taken = values.min(axis=1, where=counted, initial=np.inf)
    else:
        taken = values.max(axis=1, where=counted, initial=-np.inf)
    return _masked(taken, inside.any(axis=1))[:, None]
