"""Checking a whole spec against its data before any run starts, and estimating its size."""

import functools

import numpy as np

from negfb_cli.base import limits
from negfb_cli.base.refusal import Refusal
from negfb_cli.engine.feed import BLOCK_VALUES
from negfb_cli.engine.group import LANDMARKS
from negfb_cli.engine.plan import Plan, plan_run
from negfb_cli.engine.recorder import SNAPSHOT_BYTES
from negfb_cli.engine.start import starting_states
from negfb_cli.spec.spec import Runs, Spec

PROGRAM_BYTES = 150 * 2**20  # Python, the libraries and a loaded kernel
TABLE_BYTES = 560  # a run's row of the run table


def preflight(spec: Spec) -> None:
    """Refuse a spec of which any variant cannot run."""
    measured, reasons = set(), {}
    for index in spec.first_runs():
        run = spec[index]
        plan = plan_run(run)
        starting_states(Runs(spec, np.array([index])), plan.stages[0].setup, {})
        with run.variant.locating():
            if (size := result_bytes(plan)) > limits.RUN_RESULT_BYTES:
                limit = f"the limit of {limits.RUN_RESULT_BYTES / 2**30:g} GB"
                message = f"one run would record {size / 2**30:,.0f} GB, more than {limit}"
                raise Refusal(f"{message}; record fewer points, or no weights", "record")
        for setup in {stage.setup for stage in plan.stages}:
            measured |= {metric.name for metric in setup.metrics}
            for metric in plan.settings.record.metrics or []:
                reasons[metric.name] = metric.unsuitable(setup.network, setup.input)
    # A metric may suit only some of the rules that are compared, but must suit one.
    with spec.document.locating():
        for name in sorted(reasons.keys() - measured):
            raise Refusal(
                f"{name} cannot be measured: {reasons[name]}; remove it", "record.metrics"
            )


@functools.lru_cache(maxsize=4)
def result_bytes(plan: Plan) -> int:
    """About what one run stores. For a run of open length, the most that it could."""
    setup = plan.stages[0].setup
    network, input = setup.network, setup.input
    sizes = {metric: metric.size(network, input) for metric in setup.metrics}
    record = 2 + (1 + len(setup.probes)) * sum(n for metric, n in sizes.items() if not metric.once)
    record += plan.settings.record.weights * sum(each.size for each in network.learned.values())
    channels, whitener = input.raw.channels, input.preprocessing.whitener
    maps = network.outputs * channels * (network.linear + input.signal.recorded.any())
    phase = sum(sizes.values()) + 2 * channels
    phase += bool(input.mixer) * channels * input.signal.count
    phase += 0 if whitener is None else whitener.size
    words = (
        record * len(plan.timeline.records) + network.kept_words + maps + phase * len(plan.stages)
    )
    return int(8 * words + TABLE_BYTES)


def memory_bytes(plan: Plan) -> int:
    """An estimate of the memory of a process that makes this run, without its data files."""
    stage = plan.stages[0]
    channels = stage.setup.input.raw.channels
    states = (3 * LANDMARKS + 4) * 8 * stage.network.words + 4 * SNAPSHOT_BYTES
    blocks = 4 * 8 * max(2 * BLOCK_VALUES, stage.mode.batch * channels)
    statistics = 3 * 8 * channels**2 * len({stage.setup.input for stage in plan.stages})
    return PROGRAM_BYTES + states + blocks + statistics + 2 * result_bytes(plan)
