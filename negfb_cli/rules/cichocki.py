"""Cichocki's local rule for independent components."""

import math
from typing import Self

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb_row, nudge
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.ica_pace import separating_pace
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import condition, mean_variance


class Cichocki(PriorRule):
    """Separates independent sources by removing nonlinear correlations between the outputs.

        u  = W x,  g = -d log prior / du
        dW = rate (I - g(u) u^T)

    It descends no cost, and its separating solutions are stable only where W is close enough to
    positive definite. So it starts from the identity, and suits mixings in which each channel
    has mostly its own source.
    """

    name = "cichocki"
    citation = "Cichocki, Unbehauen and Rummert 1994, Electronics Letters 30"
    provenance = "The textbook form; unchecked, as is that this paper is its source."
    suits = "symmetric-mixing"
    usable_condition = 30.0

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        self.require_square(data)
        return rule

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": np.eye(data.channels) / math.sqrt(mean_variance(data))}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        scores(net.u, p, net.g)
        for i in range(len(net.g)):
            hebb_row(net.W, i, -net.g[i], net.u, rate.W)
            nudge(net.W, i, i, 1.0, rate.W)

    def pace(self, data: Statistics) -> Pace:
        m, row = self.size(data), mean_variance(data) ** -0.5
        return separating_pace(0.005 / m, 0.02, 10 + m + 2 * condition(data), unit=row, row=row)

    def awkward(self, data: Statistics) -> str | None:
        return super().awkward(data) or (
            "this rule is stable only near a positive definite W, which many mixings and starts "
            "do not lead to; if more steps do not help, use amari or eghr"
        )
