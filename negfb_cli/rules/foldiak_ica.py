"""Foldiak's sparse coding network, as a rule for independent components."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Number, Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb_row, nudge
from negfb_cli.rules.common.ica import SeparatingRule
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import mean_variance
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, memory, scratch, weights


class FoldiakIca(SeparatingRule):
    """Sparsely firing neurons, kept apart by inhibition Q, each learn the input that fires them.

        v    += (sigmoid(gain (W x + Q v - h)) - v) / tau
        dW_ij = rate.W v_i (x_j - W_ij)
        dQ_ik = rate.Q (p^2 - v_i v_k),  with Q_ii = 0 and Q_ik <= 0
        dh_i  = rate.h (v_i - p)

    The rows of W come to point along heavy-tailed sources, which separates them only where the
    input is white. A neuron answers to one sign of its source and two may take both signs of one,
    so beyond two sources use twice as many outputs.
    """

    name = "foldiak-ica"
    citation = "Foldiak 1990, Biological Cybernetics 64"
    provenance = "A reconstruction, with continuous activities; not checked against the source."
    suits = "rotated-sources"
    usable_condition = 1.0

    p: Annotated[Number, Field(gt=0, lt=1)] | None = Field(
        None, description="The mean activity aimed at. Default: 0.2 / outputs"
    )
    tau: Annotated[Number, Field(ge=1)] = Field(2.0, description="v's time constant, in samples")
    gain: Positive | None = Field(None, description="Default: 10 / the input's mean variance")

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        return rule.replace(
            p=self.p or 0.2 / self.size(data), gain=self.gain or 10 / mean_variance(data)
        )

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return {
            "W": weights(output=m, channel=data.channels),
            "Q": weights(output=m, from_output=m),
            "h": weights(output=m, threshold=1),
            "v": memory(output=m),
            "u": scratch(m),
            "lateral": scratch(m),
        }

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array | float]:
        variance = mean_variance(data)
        return {"W": random_rows(self.size(data), data, rng) * math.sqrt(variance), "h": variance}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        matvec(net.Q, net.v, net.lateral)
        for i in range(len(net.v)):
            drive = net.u[i] + net.lateral[i] - net.h[i, 0]
            net.v[i] += (1 / (1 + math.exp(-p.gain * drive)) - net.v[i]) / p.tau
        for i in range(len(net.v)):
            hebb_row(net.W, i, net.v[i], x, rate.W, net.v[i])
            nudge(net.h, i, 0, net.v[i] - p.p, rate.h)
            for k in range(len(net.v)):
                nudge(net.Q, i, k, p.p * p.p - net.v[i] * net.v[k], rate.Q)

    @staticmethod
    def finish(net: Fields, p: Fields) -> None:
        for i in range(len(net.v)):
            for k in range(len(net.v)):
                if i == k or net.Q[i, k] > 0:
                    net.Q[i, k] = 0.0

    def pace(self, data: Statistics) -> Pace:
        assert self.p is not None, "chosen in fitted"
        rate = 0.003
        lateral = 10 * rate * mean_variance(data)
        return Pace({"W": rate, "Q": lateral, "h": lateral}, relaxation=rate * self.p / 2)

    def awkward(self, data: Statistics) -> str | None:
        if self.size(data) < 2 * data.rank:
            return super().awkward(data) or (
                "two outputs may have taken the two signs of one source; "
                f"set outputs: {2 * data.rank}"
            )
        return super().awkward(data)
