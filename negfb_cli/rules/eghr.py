"""The error-gated Hebbian rule."""

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Number
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.gated import GatedRule
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.separability import typical_samples


class Eghr(GatedRule):
    """Separates independent sources with Hebbian changes gated by one global error signal.

        u  = W x,  E = sum_i z(u_i),  z = -log prior,  g = dz/du
        dW = rate (e0 - E) g(u) x^T

    This descends the cost <(E - e0)^2> / 2. Each output comes to carry one source, if the prior's
    kurtosis has the sign of theirs; e0 sets only the scale. Spare outputs repeat a source. With
    fewer outputs than sources, only light-tailed sources are separated. Very sparse sources give
    the cost false minima, and ones whose loudness is correlated can shift the true minimum.
    """

    name = "eghr"
    citation = "Isomura and Toyoizumi 2016, Scientific Reports 6"
    provenance = "Equations read in Toyoizumi's talk and the authors' demonstrations."
    feedforward = True

    e0: Number | None = Field(None, description="The energy aimed at. Default: 1 + outputs <z>")

    def target(self, data: Statistics) -> float:
        return 1 + self.size(data) * self.density.mean_energy if self.e0 is None else self.e0

    def constants(self, data: Statistics) -> dict[str, float]:
        return super().constants(data) | {"e0": self.target(data)}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        gate = p.e0 - scores(net.u, p, net.g)
        for i in range(len(net.g)):
            net.g[i] *= gate
        hebb(net.W, post=net.g, pre=x, rate=rate.W)

    def cost(self, net: Fields, data: Statistics) -> Array:
        x, e0 = typical_samples(data).T, self.target(data)
        return np.array([np.mean((self.energy(W @ x) - e0) ** 2) / 2 for W in net.W])

    def impossible(self, data: Statistics) -> str | None:
        if self.target(data) <= 0:
            return "with e0 <= 0 the weights shrink to zero"
        return super().impossible(data)
