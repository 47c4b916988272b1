"""A network's state with the loop that advances it."""

from dataclasses import replace

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.feed import Block, mean_field_samples
from negfb_cli.engine.layout import aligned_record
from negfb_cli.engine.loop import RESPOND, compiled_loop
from negfb_cli.engine.mode import Mode
from negfb_cli.engine.plan import Stage

NO_STOPS = np.empty(0, dtype=np.int64)
SAMPLES_FOR_MEAN_UPDATE = 4096


class Machine:
    """A network in one phase."""

    grain = 1  # a block may be cut at multiples of this many updates without changing a bit

    def __init__(self, stage: Stage, net: Array) -> None:
        self.layout = stage.layout
        self.loop = compiled_loop(type(stage.rule), stage.layout, stage.mode)
        self.record = aligned_record(stage.layout.dtype)
        self.words = self.record.view("f8")[: stage.layout.net.itemsize // 8]
        self.words[:] = net.view("f8")
        self.constants = np.zeros(1, stage.layout.p)
        for name, value in stage.rule.constants(stage.input.seen).items():
            self.constants[name] = value
        rates, _, clip = stage.pacing
        for at, name in enumerate(stage.layout.named("weights")):
            self.record["base_rate"][0, at] = rates[name]
            self.record["clip"][0, at] = (clip or {}).get(name, np.inf)
        if clip and stage.layout.changes == "clipped":
            self.record["rate"]["W"]["clip"] = clip["W"]
        self.record["weight_noise"] = stage.rule.weight_noise

    @property
    def net(self) -> Array:
        return self.words.view(self.layout.net)

    def learn(self, block: Block, stops: Array = NO_STOPS) -> tuple[int, Array]:
        """Make a block's updates, or as many as leave the state finite.

        Returns how many that was, and the state after each number of them in `stops`.
        """
        before = self.words.copy()
        copies = self._run(block, stops)
        if self._finite():
            return len(block.factors), copies
        # Testing every step would be slow, so the first bad one is found by bisection.
        good, bad = 0, len(block.factors)
        while bad - good > 1:
            middle = (good + bad) // 2
            self.words[:] = before
            self._run(block.between(0, middle))
            good, bad = (middle, bad) if self._finite() else (good, middle)
        self.words[:] = before
        return good, self._run(block.between(0, good), stops[stops <= good])

    def _run(self, block: Block, stops: Array = NO_STOPS) -> Array:
        copies = np.empty((len(stops), len(self.words)))
        self._advance(block, stops, copies)
        return copies.reshape(-1).view(self.layout.net)

    def _advance(self, block: Block, stops: Array, copies: Array) -> None:
        self.loop(self.record, self.constants, *block[:3], stops, copies, RESPOND)

    def _finite(self) -> bool:
        return bool(np.isfinite(self.words[: self.layout.kept_words]).all())


def mean_updates(stage: Stage, nets: Array, factors: Array) -> dict[str, Array]:
    """The mean change of each learned matrix, at each of a stack of states."""
    data = stage.input.seen
    exact = stage.rule.mean_field
    samples = mean_field_samples(data) if exact else data.sample(SAMPLES_FOR_MEAN_UPDATE)
    mode = Mode(len(samples), same_samples=True)
    averaging = replace(stage, mode=mode, layout=replace(stage.layout, changes="summed"))
    fresh = stage.layout.named("normal", "uniform").values()
    draws = np.zeros((1, sum(int(np.prod(each.shape)) for each in fresh)))
    after = np.empty_like(nets)
    for at in range(len(nets)):
        machine = Machine(averaging, nets[at : at + 1])
        if not machine.learn(Block(samples, draws, factors[at : at + 1], 0))[0]:
            machine.words[:] = np.nan
        after[at] = machine.net[0]
    return {name: after[name] - nets[name] for name in stage.layout.named("weights")}
