"""Sanger's generalised Hebbian algorithm."""

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import copy, matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb_row
from negfb_cli.rules.common.principal import OjaRule, deflate


class Sanger(OjaRule):
    """Finds the principal components in order: each output learns from what the earlier leave.

        y    = W x
        dW_i = rate y_i (x - sum_{j <= i} y_j W_j)

    Row i of W becomes the i-th eigenvector, of unit length. Rows beyond the input's rank shrink,
    but only as 1 / sqrt(t).
    """

    name = "sanger"
    citation = "Sanger 1989, Neural Networks 2"
    provenance = "Equation from the literature, not checked against this source."
    local = False
    ordered = True

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        copy(x, net.error)
        for i in range(len(net.y)):
            deflate(net.error, net.y[i], net.W[i])
            hebb_row(net.W, i, post=net.y[i], pre=net.error, rate=rate.W)
