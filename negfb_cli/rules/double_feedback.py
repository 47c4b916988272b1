"""Two nested feedback loops, whose output variance follows the square root of the input's."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, padded, solved
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import factor, identity_plus_gram, solve, vecmat
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.feedback import add_column_gram, inhibit
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.threshold import count_above, margin, near_threshold, starved_start
from negfb_cli.rules.common.variables import Variable, scratch, weights


class DoubleFeedback(Rule):
    """Gives each component a variance with a threshold, a square-root range and a cap.

        y  = x - V z,  z = V^T y - U u,  u = U^T z;  the output is z
        dV = rate.V (y z^T - alpha V)
        dU = rate.U (z u^T - beta U)

    A leading component of variance l leaves with variance sqrt(alpha l) - alpha, held between 0
    and beta. These are the three ranges of the map that carries most information under input and
    output noise. Keep rate.V alpha <= rate.U beta.
    """

    name = "double-feedback"
    citation = "After Plumbley 1993, Proc. ICANN'93, on a double feedback loop"
    provenance = "A reconstruction from one sentence of Plumbley 1996; not checked against 1993."
    mean_field = True
    suits = "spectrum"
    metrics = ("output_eigenvalues", "subspace_error")

    alpha: Positive = Field(description="The input variance below which a component is dropped")
    beta: Positive = Field(description="The largest variance of an output")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        n, m = data.channels, self.size(data)
        return {
            "V": weights(channel=n, output=m),
            "U": weights(output=m, interneuron=m),
            **{name: scratch(m) for name in ("drive", "z", "u")},
            "y": scratch(n),
            "loop": scratch(m, m),
        }

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        m = self.size(data)
        outer, inner = (math.sqrt(max(gains[0], 0.25)) for gains in self._gains(data))
        return {"V": outer * random_rows(m, data, rng).T, "U": inner * np.eye(m)}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        """Factor I + U U^T + V^T V, which takes z to V^T x."""
        identity_plus_gram(net.U, net.loop)
        add_column_gram(net.V, net.loop)
        factor(net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        vecmat(x, net.V, net.drive)
        solve(net.loop, net.drive, net.z)
        vecmat(net.z, net.U, net.u)
        inhibit(x, net.V, net.z, net.y)
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=p.alpha)
        hebb(net.U, post=net.z, pre=net.u, rate=rate.U, decay=p.beta)

    def filter(self, net: Fields) -> Array:
        return solved(np.eye(net.U.shape[-1]) + net.U @ net.U.mT + net.V.mT @ net.V, net.V.mT)

    def active_outputs(self, data: Statistics) -> int:
        return count_above(data, self.alpha, self.size(data))

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        outer, inner = self._gains(data)
        return {"output_eigenvalues": self.alpha * outer / (1 + inner), "subspace_error": 0.0}

    def pace(self, data: Statistics) -> Pace:
        m, (outer, inner) = self.size(data), self._gains(data)
        # When V and U decay alike, the noise that capped components put into them cancels.
        rest = data.eigenvalues[self.active_outputs(data) :].sum() / (1 + outer[-1] + inner[-1])
        load = np.sum(1 + outer / (1 + inner) * (1 + self.alpha / self.beta)) + rest / self.alpha
        decay = 0.1 / load
        rates = {"V": decay / self.alpha, "U": decay / self.beta}
        return Pace(rates, relaxation=decay * margin(data, self.alpha, m) / 2)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        capped = self._gains(data)[1].any()
        if capped and rates["V"] * self.alpha > 1.01 * rates["U"] * self.beta:
            return (
                "the inner loop learns more slowly than the outer one, which can be unstable; keep "
                f"rate.V / rate.U at or below beta / alpha = {self.beta / self.alpha:.4g}"
            )
        starved = starved_start(self, data, 1)
        return starved or near_threshold(data, self.alpha, self.size(data), "alpha")

    def _gains(self, data: Statistics) -> tuple[Array, Array]:
        """The predicted eigenvalues of V^T V and U U^T."""
        variances = padded(data.eigenvalues, self.size(data))
        inner = np.maximum(variances * self.alpha / (self.alpha + self.beta) ** 2 - 1, 0)
        uncapped = np.maximum(np.sqrt(variances / self.alpha) - 1, 0)
        return np.where(inner > 0, (1 + inner) * self.beta / self.alpha, uncapped), inner
