"""The symmetric error-correcting rule for the principal subspace."""

import numpy as np

from negfb_cli.base.arrays import Array, padded
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec, residual
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Subspace(Rule):
    """Finds an orthonormal basis of the principal subspace, in no particular rotation.

    y  = W x
    dW = rate y (x - W^T y)^T
    """

    name = "subspace"
    citation = "Williams 1985, ICS Report 8501; Oja 1989, Int. J. Neural Systems 1"
    provenance = "Equation read in Plumbley 1996 (eq. 1) and in Toyoizumi's talk."
    local = False
    mean_field = True
    metrics = ("output_eigenvalues", "weight_eigenvalues", "subspace_error")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m, n = self.size(data), data.channels
        return {"W": weights(output=m, channel=n), "y": scratch(m), "error": scratch(n)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": random_rows(self.size(data), data, rng)}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        residual(x, net.y, net.W, net.error)
        hebb(net.W, post=net.y, pre=net.error, rate=rate.W)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        m = self.size(data)
        return {
            "output_eigenvalues": padded(data.eigenvalues, m),
            "weight_eigenvalues": padded(np.ones(data.rank), m),
            "subspace_error": 0.0,
        }

    def pace(self, data: Statistics) -> Pace:
        eta, k = 0.05 / data.eigenvalues.sum(), self.active_outputs(data)
        return Pace({"W": eta}, relaxation=eta * data.eigenvalues[k - 1] / 4)
