"""Oja and Karhunen's stochastic gradient ascent."""

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import copy, matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb_row
from negfb_cli.rules.common.principal import OjaRule, deflate
from negfb_cli.rules.common.variables import Variable, scratch


class Sga(OjaRule):
    """Finds the principal components in order, by a Hebbian step and Gram-Schmidt to first order.

        y    = W x
        dW_i = rate y_i (x - y_i W_i - 2 sum_{j < i} y_j W_j)

    Row i of W becomes the i-th eigenvector, of unit length. Rows beyond the input's rank vanish.
    """

    name = "sga"
    citation = "Oja and Karhunen 1985, J. Mathematical Analysis and Applications 106"
    provenance = "Equation from the literature, not checked against this source."
    local = False
    ordered = True

    def variables(self, data: Statistics) -> dict[str, Variable]:
        return super().variables(data) | {"own_error": scratch(data.channels)}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        copy(x, net.error)
        for i in range(len(net.y)):
            copy(net.error, net.own_error)
            deflate(net.own_error, net.y[i], net.W[i])
            deflate(net.error, 2 * net.y[i], net.W[i])
            hebb_row(net.W, i, post=net.y[i], pre=net.own_error, rate=rate.W)
