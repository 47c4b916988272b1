"""Linsker's local form of infomax."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Count, Number, Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb, hebb_row, nudge
from negfb_cli.rules.common.ica_pace import gradient_pace
from negfb_cli.rules.common.infomax import InfomaxRule
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.variables import Variable, memory, scratch, weights

LAG = 0.1  # the share of the last sample's activity that v may keep unharmed


class LinskerIca(InfomaxRule):
    """Infomax in which lateral weights Q compute the inverse that Bell and Sejnowski's rule needs.

        u  = W x,  g = -d log prior / du
        v += (u + Q v - v) / tau          `iterations` times a sample
        dQ = rate.Q (I - a u u^T - Q)
        dW = rate.W (a v - g(u)) x^T

    Once v has settled, a <v x^T> = W^-T, and the limit is that of bell-sejnowski. With few
    iterations v lags, and only slow sources are separated.
    """

    name = "linsker-ica"
    citation = "Linsker 1997, Neural Computation 9"
    provenance = "The textbook form; not checked against the source."

    a: Positive = Field(0.3, description="Gain; v settles only if a <u u^T> stays below 2 tau")
    tau: Annotated[Number, Field(ge=1)] = Field(1.0, description="v's time constant, in iterations")
    iterations: Annotated[Count, Field(le=10_000)] = Field(20, description="Of v, for each sample")

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        self.require_rank(data)
        return rule

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        own = {"Q": weights(output=m, from_output=m), "v": memory(output=m), "lateral": scratch(m)}
        return super().variables(data) | own

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        scores(net.u, p, net.g)
        for _ in range(p.iterations):
            matvec(net.Q, net.v, net.lateral)
            for i in range(len(net.v)):
                net.v[i] += (net.u[i] + net.lateral[i] - net.v[i]) * (1 / p.tau)
        for i in range(len(net.v)):
            hebb_row(net.Q, i, -p.a * net.u[i], net.u, rate.Q, 1.0)
            nudge(net.Q, i, i, 1.0, rate.Q)
            net.g[i] = p.a * net.v[i] - net.g[i]
        hebb(net.W, post=net.g, pre=x, rate=rate.W)

    def pace(self, data: Statistics) -> Pace:
        m = self.size(data)
        safe = 0.01 / (m + 2)
        pace = gradient_pace(data, safe, 0.03, 10 + m, drag=8)
        assert pace.sizes
        # Q must keep up with W.
        return pace._replace(rates=pace.rates | {"Q": 10 * safe}, sizes=pace.sizes | {"Q": m**0.5})

    def awkward(self, data: Statistics) -> str | None:
        if np.abs(1 - self.a / self.tau) ** self.iterations > LAG:
            return "v cannot settle within a sample, so sources must be slow; raise iterations"
        return super().awkward(data)
