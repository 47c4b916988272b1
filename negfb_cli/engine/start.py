"""A run's starting state: the rule's default, `rule.init`, or the end of an earlier result."""

from pathlib import Path

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal, suggestion, under
from negfb_cli.engine.plan import Stage
from negfb_cli.kernels.random.stream import Stream
from negfb_cli.rules.common.start import starting_value
from negfb_cli.spec.spec import Run


def starting_state(run: Run, stage: Stage) -> Array:
    """One record with the rule's variables."""
    net = np.zeros(1, stage.layout.net)
    rule, kept = stage.rule, stage.layout.named("weights", "memory")
    stream = Stream((run.seed, "start"))
    values: dict[str, Array | float] = {}
    with run.variant.locating(), under("rule", "init"):
        if isinstance(rule.init, Path):
            from negfb_cli.results.continuation import final_state

            shapes = {name: variable.shape for name, variable in kept.items()}
            values |= final_state(rule.init, run, shapes)
        else:
            values.update(rule.start(stage.input.seen, stream.generator()))
            for name, start in rule.init.items():
                with under(name):
                    if name not in kept:
                        raise Refusal(f"unknown matrix; {suggestion(name, kept)}")
                    rng = stream.branch(name).generator()
                    values[name] = starting_value(start, kept[name].shape, rng)
    for name, value in values.items():
        net[name] = value
    return net
