"""What callers ask of a network's code: updates, outputs and filters, for stacks of states."""

import functools

import numpy as np

from negfb_cli.base.arrays import Array, address
from negfb_cli.compile.loop import LANES, Loop, addresses
from negfb_cli.compile.mode import Mode
from negfb_cli.compile.program import assignments
from negfb_cli.kernels.random.stream import Stream
from negfb_cli.model.equations.tree import Equations
from negfb_cli.model.network import Network
from negfb_cli.model.step import Step

Code = Equations | Step

PANEL = 128  # samples whose outputs are taken together
LANE_WORDS, LANE_AXIS = 2**7, 32  # the largest network that is stepped side by side with others
# Lanes write an operation out for up to so many entries. More in all take too long to compile.
WRITTEN_OUT, LANE_ENTRIES = 64, 1536
RUNS_FOR_LANES = 3
DRAWN_VALUES = 2**22  # that are held at a time while outputs are taken
OUTPUTS_FOR_LANES = 2**17  # fewer take less time than compiling for lanes would
NOTHING = np.zeros((1, 0))


def work(code: Code) -> int:
    """About how many operations on single numbers one sample takes."""
    return 4 * sum(each.size for _, each in code.variables) if isinstance(code, Step) else code.work


@functools.lru_cache(maxsize=64)
def fits_lanes(code: Code) -> bool:
    if isinstance(code, Step):
        return False
    words = sum(each.size for each in code.state.values())
    statements = list(assignments((*code.body, *code.constraints)))
    nodes = (node for each in statements for node in each.value.walk() if node.args)
    copies = (each.value for each in statements if not each.value.args)
    entries = sum(min(node.size, WRITTEN_OUT) for node in (*nodes, *copies))
    return words <= LANE_WORDS and code.longest_axis <= LANE_AXIS and entries <= LANE_ENTRIES


def learner(code: Code, mode: Mode, runs: int) -> Loop:
    """Its results are the states at the stops."""
    return _loop(code, mode, "updates", LANES if runs >= RUNS_FOR_LANES and fits_lanes(code) else 1)


def learn_once(
    code: Code,
    mode: Mode,
    states: Array,
    numbers: Array,
    samples: Array,
    random: Array,
    stops: Array,
) -> Array:
    """The states [run, stop, word] of runs that all meet the same samples, at a constant rate."""
    results, factors = np.empty((len(states), len(stops), states.shape[1])), np.ones(stops[-1])
    own, shared = map(addresses, (states, numbers)), map(address, (samples, random, factors))
    _loop(code, mode, "updates", 1)(_table(len(states), *own, *shared, addresses(results)), stops)
    return results


def constants(
    code: Code,
    parameters: Array,
    steps: Array | list[int],
    rates: Array | float = 0.0,
    clips: Array | float = np.inf,
    noise: float = 0.0,
) -> Array:
    """A row for each run, in the order of `mode.constant_names`."""
    learned = len(code.named("weights") if isinstance(code, Step) else code.changes)
    table = np.empty((len(steps), 2 + 2 * learned + len(parameters)))
    table[:, 0], table[:, 1], table[:, 2 : 2 + learned] = steps, noise, rates
    table[:, 2 + learned : 2 + 2 * learned], table[:, 2 + 2 * learned :] = clips, parameters
    return table


@functools.lru_cache(maxsize=64)
def draws(code: Code, mode: Mode) -> list[tuple[str, str, int]]:
    """The purpose, kind and count of the random numbers in an update's row."""
    if isinstance(code, Step):
        own = [
            (name, str(each.role), each.size)
            for name, each in code.named("normal", "uniform").items()
        ]
        weights = sum(each.size for each in code.weights.values())
    else:
        own = [(kind, kind, count * mode.batch) for kind, count in code.draws.items() if count]
        weights = sum(change.size for change in code.changes.values())
    return [*own, *[("weights", "normal", weights)] * mode.noisy]


def drawn(code: Code, mode: Mode, stream: Stream, first: int, count: int) -> Array:
    """The rows of random numbers for these updates."""
    tables = [
        getattr(stream.branch(purpose), kind)(first, count, size)
        for purpose, kind, size in draws(code, mode)
    ]
    return np.hstack(tables) if tables else np.empty((count, 0))


def outputs(code: Code, parameters: Array, states: Array, steps: Array, samples: Array) -> Array:
    """y as [state, sample, output]. Samples go through in order, with the weights frozen."""
    mode, numbers = output_mode(code), constants(code, parameters, steps)
    padded = np.pad(samples, [(0, -len(samples) % mode.batch), (0, 0)])
    panels = np.ascontiguousarray(padded, float).reshape(-1, mode.batch, samples.shape[1])
    # The random numbers of all samples may not fit in memory. A rule's memory must not be cut off.
    per_panel = sum(count for *_, count in draws(code, mode))
    in_parts = per_panel and isinstance(code, Equations) and not code.memory
    at_once, parts = max(1, DRAWN_VALUES // per_panel if in_parts else len(panels)), []
    for first in range(0, max(1, len(panels)), at_once):
        some = panels[first : first + at_once]
        random = drawn(code, mode, Stream(("outputs",)), first, len(some))
        parts.append(_taken(code, mode, "outputs", states, numbers, some, random))
    return (np.concatenate(parts, axis=1) if parts[1:] else parts[0])[:, : len(samples)]


def output_mode(code: Code) -> Mode:
    if isinstance(code, Step):
        return Mode()
    return Mode(min(PANEL, max(1, DRAWN_VALUES // max(1, sum(code.draws.values())))))


def filters(network: Network, states: Array, steps: Array) -> Array:
    """F as [state, output, channel], for a network whose output is F x."""
    code, parameters = network.code, network.parameters
    if network.own_filter:
        return network.own_filter(network.fields(states))
    if isinstance(code, Step):
        columns = outputs(code, parameters, states, steps, np.eye(code.channels))
    else:
        numbers = constants(code, parameters, steps)
        columns = _taken(code, Mode(code.x.size), "filter", states, numbers, NOTHING, NOTHING)
    return np.ascontiguousarray(columns.mT)


def _taken(
    code: Code,
    mode: Mode,
    purpose: str,
    states: Array,
    numbers: Array,
    samples: Array,
    random: Array,
) -> Array:
    width = dict(code.variables)[str(code.output)].size if isinstance(code, Step) else code.y.size
    panels = len(random)
    results = np.empty((len(states), panels * mode.batch, width))
    many = len(states) >= LANES and results[..., 0].size >= OUTPUTS_FOR_LANES
    shared = map(address, (samples, random, NOTHING))
    table = _table(len(states), addresses(states), addresses(numbers), *shared, addresses(results))
    _loop(code, mode, purpose, LANES if many and fits_lanes(code) else 1)(table, np.array([panels]))
    return results


def _table(runs: int, *columns: Array | int) -> Array:
    table = np.empty((runs, len(columns)), np.int64)
    for at, column in enumerate(columns):
        table[:, at] = column
    return table


@functools.lru_cache(maxsize=256)
def _loop(code: Code, mode: Mode, purpose: str, lanes: int) -> Loop:
    def translate() -> object:
        # Imported here, because cached machine code needs none of it.
        from negfb_cli.compile import step_programs, translation

        if isinstance(code, Step):
            if purpose == "updates":
                return step_programs.step_learning_program(code, mode)
            return step_programs.step_output_program(code)
        if purpose == "updates":
            return translation.learning_program(code, mode)
        return translation.output_program(code, mode, unit_samples=purpose == "filter")

    kernel = code.address(mode.summed) if isinstance(code, Step) else 0
    return Loop((code.digest, mode, purpose), translate, lanes, kernel)
