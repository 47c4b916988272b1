"""The error-gated Hebbian rule."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Number
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Eghr(Rule):
    """Separates independent sources with Hebbian changes gated by one global error signal.

    u  = W x,  E = sum_i z(u_i),  g = dz/du,  z = -log prior
    dW = rate (e0 - E) g(u) x^T
    """

    name = "eghr"
    citation = "Isomura and Toyoizumi 2016, Scientific Reports 6"
    feedforward = True
    metrics = ("amari_index", "source_correlation")

    prior: Literal["laplace", "quartic"] = "laplace"
    e0: Number | None = Field(None, description="Default: 1 + outputs <z>")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return {"W": weights(output=m, channel=data.channels), "u": scratch(m), "g": scratch(m)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": random_rows(self.size(data), data, rng) / math.sqrt(data.eigenvalues.mean())}

    def constants(self, data: Statistics) -> dict[str, float]:
        a = 1.0 if self.prior == "laplace" else 4.0
        b = (math.gamma(3 / a) / math.gamma(1 / a)) ** (a / 2)
        return {"a": a, "b": b, "e0": 1 + self.size(data) / a if self.e0 is None else self.e0}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        energy = 0.0
        for i in range(len(net.u)):
            u = net.u[i]
            net.g[i] = p.b * np.sign(u) if p.a == 1 else 4 * p.b * u * u * u
            energy += net.g[i] * u
        gate = p.e0 - energy * (1 / p.a)
        for i in range(len(net.u)):
            net.g[i] *= gate
        hebb(net.W, post=net.g, pre=x, rate=rate.W)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        return {"amari_index": 0.0, "source_correlation": np.ones(data.signal.count)}

    def pace(self, data: Statistics) -> Pace:
        v = data.eigenvalues.sum() / data.rank
        return Pace({"W": 0.004 / self.size(data) / v}, 0.0005 / self.size(data), {"W": v**-0.5})
