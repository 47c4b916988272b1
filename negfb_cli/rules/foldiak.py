"""Foldiak's network of Hebbian and anti-Hebbian synapses."""

import math
from collections.abc import Mapping
from typing import Self

from negfb_cli.base.arrays import Array, solved
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec, solve
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb, hebb_row, nudge
from negfb_cli.rules.common.lateral import factor_lateral, lateral_matrix
from negfb_cli.rules.common.principal import PrincipalRule
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.variables import Variable, scratch, weights

LATERAL_LEAD = 6  # at equal rates, wide spectra keep the weights turning


class Foldiak(PrincipalRule):
    """Spans the principal subspace with Oja neurons that learn to inhibit each other.

        y    = (I + L)^-1 W x
        dW_i = rate.W y_i (x - y_i W_i)
        dL   = rate.L offdiag(y y^T)

    The outputs end uncorrelated. Their variances add up to the leading eigenvalues, but how they
    share that sum depends on the start. A run diverges if I + L stops being positive definite.
    """

    name = "foldiak"
    citation = "Foldiak 1989, Proc. IJCNN"
    provenance = "Equations from the literature, not checked against this source; limit derived."
    metrics = ("output_eigenvalues", "output_correlation", "subspace_error")

    def fitted(self, data: Statistics) -> Self:
        self.require_rank(data)
        return super().fitted(data)

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        lateral = {"L": weights(output=m, inhibitor=m), "drive": scratch(m), "loop": scratch(m, m)}
        return super().variables(data) | lateral

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        factor_lateral(net.L, 1.0, net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.drive)
        solve(net.loop, net.drive, net.y)
        hebb(net.L, post=net.y, pre=net.y, rate=rate.L)
        for i in range(len(net.y)):
            power = net.y[i] * net.y[i]
            hebb_row(net.W, i, post=net.y[i], pre=x, rate=rate.W, decay=power)
            nudge(net.L, i, i, -power, rate.L)

    def filter(self, net: Fields) -> Array:
        return solved(lateral_matrix(net.L, 1.0), net.W)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        return {"output_correlation": 0.0, "subspace_error": 0.0}

    def pace(self, data: Statistics) -> Pace:
        # Outputs that share the strongest component leave I + L an eigenvalue as small as this.
        total, kept = data.eigenvalues.sum(), self.kept(data)
        slack = kept[-1] / kept[0]
        rate = 0.02 * slack / total
        return Pace(
            {"W": rate, "L": LATERAL_LEAD * rate},
            relaxation=rate * kept.mean() * self.resolvable_gap(data),
            sizes=self.clipping(data, {"W": math.sqrt(len(kept)), "L": slack / 3}),
            headroom=2 * total / kept[0],
        )

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if self.size(data) > 1 and rates["L"] <= rates["W"]:
            remedy = f"try {LATERAL_LEAD} times rate.W"
            return f"rate.L may be too low to keep the outputs apart; {remedy}"
        return super().diagnose(data, rates)
