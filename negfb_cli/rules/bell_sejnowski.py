"""Infomax along the ordinary gradient."""

from typing import Self

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import copy, invert, matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb_row
from negfb_cli.rules.common.ica_pace import gradient_pace
from negfb_cli.rules.common.infomax import InfomaxRule
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.variables import Variable, scratch


class BellSejnowski(InfomaxRule):
    """Separates independent sources by maximising the information in saturating outputs.

        u  = W x,  g = -d log prior / du
        dW = rate (W^-T - g(u) x^T)

    Each output comes to carry one source, if the prior's kurtosis has the sign of theirs. Every
    update inverts W, so batches are much faster.
    """

    name = "bell-sejnowski"
    citation = "Bell and Sejnowski 1995, Neural Computation 7"
    provenance = "Equation read in Toyoizumi's talk."
    local = False

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        self.require_square(data)
        return rule

    def variables(self, data: Statistics) -> dict[str, Variable]:
        n = data.channels
        own = {"transposed": scratch(n, n), "inverse": scratch(n, n)}
        return super().variables(data) | own

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        for j in range(len(net.W)):
            copy(net.W[:, j], net.transposed[j])
        invert(net.transposed, net.inverse)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        scores(net.u, p, net.g)
        for i in range(len(net.g)):
            hebb_row(net.W, i, 1.0, net.inverse[i], rate.W)
            hebb_row(net.W, i, -net.g[i], x, rate.W)

    def pace(self, data: Statistics) -> Pace:
        m = self.size(data)
        return gradient_pace(data, 0.03 / (m + 2), 0.2, 10 + m, drag=2)
