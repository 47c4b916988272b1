"""Oja's single neuron."""

from typing import Self

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.principal import OjaRule


class Oja(OjaRule):
    """Finds the first principal component with one neuron.

        y  = W x
        dW = rate (y x^T - y^2 W)

    The one row of W becomes the leading eigenvector, of unit length.
    """

    name = "oja"
    citation = "Oja 1982, Journal of Mathematical Biology 15"
    provenance = "Equation from the literature, not checked against this source."

    def size(self, data: Statistics) -> int:
        return 1

    def fitted(self, data: Statistics) -> Self:
        if self.outputs not in (None, 1):
            raise Refusal("oja has one output; for more, use subspace or sanger", "outputs")
        return super().fitted(data)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=net.y[0] * net.y[0])
