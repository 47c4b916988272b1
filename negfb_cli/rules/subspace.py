"""The symmetric error-correcting rule for the principal subspace."""

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import matvec, residual
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.principal import OjaRule


class Subspace(OjaRule):
    """Finds an orthonormal basis of the principal subspace, in no particular rotation.

        y  = W x
        dW = rate y (x - W^T y)^T

    The output covariance takes the input's leading eigenvalues, but the outputs stay correlated.
    """

    name = "subspace"
    citation = "Williams 1985, ICS Report 8501; Oja 1989, Int. J. Neural Systems 1"
    provenance = "Equation read in Plumbley 1996 (eq. 1) and in Toyoizumi's talk."
    local = False

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        residual(x, net.y, net.W, net.error)
        hebb(net.W, post=net.y, pre=net.error, rate=rate.W)
