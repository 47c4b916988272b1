"""Infomax along the natural gradient."""

import math
from typing import Self

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.marking import Fields
from negfb_cli.rules.common.ica_pace import natural_pace
from negfb_cli.rules.common.infomax import InfomaxRule, natural_gradient
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.variables import Variable, scratch


class Amari(InfomaxRule):
    """Separates independent sources at a speed that does not depend on how they were mixed.

        u  = W x,  g = -d log prior / du
        dW = rate (I - g(u) u^T) W

    Each output comes to carry one source, if the prior's kurtosis has the sign of theirs.
    """

    name = "amari"
    citation = "Amari, Cichocki and Yang 1996, NIPS 8"
    provenance = "The textbook form; not checked against the source."
    local = False
    usable_condition = math.inf

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        self.require_rank(data)
        return rule

    def variables(self, data: Statistics) -> dict[str, Variable]:
        return super().variables(data) | {"back": scratch(data.channels)}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        natural_gradient(net, net.W, x, p, rate.W)

    def impossible(self, data: Statistics) -> str | None:
        if self.size(data) < data.rank:
            return (
                f"with fewer outputs than the input's rank ({data.rank}), W never leaves the "
                "span of its starting rows; use cascade"
            )
        return super().impossible(data)

    def pace(self, data: Statistics) -> Pace:
        return natural_pace(data, self.size(data))
