"""Principal components, then independent components."""

import math
from typing import Self

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec, residual
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.ica_pace import natural_pace
from negfb_cli.rules.common.infomax import natural_gradient
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Cascade(PriorRule):
    """The subspace rule keeps the largest components, and Amari's rule separates what it keeps.

        y  = W x,  u = V y,  g = -d log prior / du
        dW = rate.W y (x - W^T y)^T
        dV = rate.V (I - g(u) u^T) V

    Both learn at once; for one after the other, use two phases, each with a rate of 0 for one
    matrix. Sources outside the principal subspace are lost, however far from Gaussian they are.
    """

    name = "cascade"
    citation = "Oja 1989, Int. J. Neural Systems 1; Amari, Cichocki and Yang 1996, NIPS 8"
    provenance = "Oja's rule read in Toyoizumi's talk; Amari's is the textbook form, unchecked."
    local = False
    usable_condition = math.inf

    def fitted(self, data: Statistics) -> Self:
        self.require_rank(data)
        return super().fitted(data)

    def components(self, data: Statistics) -> int:
        return self.size(data)

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m, n = self.size(data), data.channels
        return super().variables(data) | {
            "W": weights(component=m, channel=n),
            "V": weights(output=m, component=m),
            "y": scratch(m),
            "error": scratch(n),
            "back": scratch(m),
        }

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        m = self.size(data)
        deviation = math.sqrt(data.eigenvalues[:m].mean())
        return {"W": random_rows(m, data, rng), "V": np.eye(m) / deviation}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        residual(x, net.y, net.W, net.error)
        hebb(net.W, post=net.y, pre=net.error, rate=rate.W)
        natural_gradient(net, net.V, net.y, p, rate.V)

    def filter(self, net: Fields) -> Array:
        return np.asarray(net.V @ net.W)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        # The subspace alone would pass a run that had separated nothing.
        separation = super().predict(data)
        return separation and separation | {"subspace_error": 0.0}

    def pace(self, data: Statistics) -> Pace:
        m = self.size(data)
        second, rate = natural_pace(data, m), 0.05 / data.eigenvalues.sum()
        assert second.relaxation and second.sizes
        # With an output for every component, W has nothing to choose and needs no time.
        gap = data.eigenvalues[m - 1] - data.eigenvalues[m] if m < data.rank else math.inf
        return Pace(
            {"W": rate, "V": second.rates["W"]},
            min(second.relaxation, rate * max(gap, data.eigenvalues[m - 1] / 10)),
            {"W": 1.0, "V": second.sizes["W"]},
        )
