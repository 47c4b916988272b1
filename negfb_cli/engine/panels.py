"""Machines for large feedforward networks, whose products with W are left to BLAS."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.engine.feed import Block
from negfb_cli.engine.layout import aligned_record, record_type
from negfb_cli.engine.loop import APPLY, RESPOND
from negfb_cli.engine.machine import NO_STOPS, Machine
from negfb_cli.engine.plan import Stage
from negfb_cli.kernels.panels import panel_fields


class PanelMachine(Machine):
    def __init__(self, stage: Stage, net: Array) -> None:
        super().__init__(stage, net)
        self.W = self.net["W"][0]
        fields = panel_fields(stage.mode.panel, len(self.W), online=stage.mode.batch == 1)
        self.panels = aligned_record(record_type(fields.items()))
        self.panel = self.panels[0]
        self.no_copies = np.empty((0, len(self.words)))

    def _respond(self, X: Array, block: Block) -> Array:
        """Step through the samples X, and return their posts."""
        np.matmul(X, self.W.T, out=self.panel["drives"][: len(X)])
        self.panel["kept"], self.panel["t"] = 1.0, 0
        self._half(block, RESPOND)
        return np.asarray(self.panel["posts"][: len(X)])

    def _half(self, block: Block, half: int) -> None:
        arrays = self.panels, block.draws, block.factors, NO_STOPS, self.no_copies
        self.loop(self.record, self.constants, *arrays, half)


class BatchPanels(PanelMachine):
    """A panel is a batch."""

    def _advance(self, block: Block, stops: Array, copies: Array) -> None:
        total, size = self.record["rate"]["W"]["total"][0], len(self.panel["posts"])
        for t in range(len(block.factors)):
            update = block.between(t, t + 1)
            X = update.samples[:size]
            np.matmul(self._respond(X, update).T, X, out=total)
            if self.panel["kept"] != 1:
                total += (self.panel["kept"] - 1) * self.W
            self._half(update, APPLY)
            copies[stops == t + 1] = self.words


class OnlinePanels(PanelMachine):
    """A panel is a run of updates, each of one sample."""

    def __init__(self, stage: Stage, net: Array) -> None:
        super().__init__(stage, net)
        self.grain, self.change = stage.mode.panel, np.empty_like(self.W)

    def _advance(self, block: Block, stops: Array, copies: Array) -> None:
        for first in range(0, len(block.factors), self.grain):
            last = min(first + self.grain, len(block.factors))
            # A record inside a panel is made on the side, so that it changes no rounding.
            for at in np.flatnonzero((first < stops) & (stops < last)):
                before = self.words.copy()
                self._learn_panel(block.between(first, stops[at]))
                copies[at], self.words[:] = self.words, before
            self._learn_panel(block.between(first, last))
            copies[stops == last] = self.words

    def _learn_panel(self, block: Block) -> None:
        X = block.samples[: len(block.factors)]
        self.panel["gram"][: len(X), : len(X)] = X @ X.T
        self.panel["gram"][:, len(X) :] = self.panel["posts"] = 0
        np.matmul(self._respond(X, block).T, X, out=self.change)
        if self.panel["kept"] != 1:
            self.W *= self.panel["kept"]
        self.W += self.change


def machine_for(stage: Stage) -> type[Machine]:
    if not stage.mode.panel:
        return Machine
    return BatchPanels if stage.mode.batch > 1 else OnlinePanels
