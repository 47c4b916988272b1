"""Linsker's maximisation of information under output noise."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, eigenvalues, padded
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import dot, matvec, solve
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.lateral import factor_lateral
from negfb_cli.rules.common.principal import NARROW_GAP, PrincipalRule
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.variables import Variable, scratch, weights

SMALL_SHARE = 0.2


class LinskerInfomax(PrincipalRule):
    """Climbs the information that noisy outputs with weights of unit length carry about the input.

        I  = 1/2 log2 det(I + W C W^T / s2),  s2 = output_noise,  cost = -I
        y  = W x
        dW = rate.W (Q + s2 I)^-1 y x^T, and then each row is scaled to unit length
        dQ = rate.Q (y y^T - Q)

    At the optimum a component of variance l gives W W^T an eigenvalue max(level - s2 / l, 0), and
    these add up to the number of outputs. So noise drops weak components, and outputs repeat the
    strong ones.
    """

    name = "linsker-infomax"
    citation = "Linsker 1988, Computer 21"
    provenance = (
        "Model from the literature, not checked against this source. The ascent is a "
        "reconstruction, in which Q tracks the gradient's W C W^T; the optimum is derived."
    )
    local = False
    metrics = ("cost", "output_eigenvalues", "weight_eigenvalues")

    output_noise: Positive = Field(description="Variance of the noise added to each output")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        tracked = {"Q": weights(output=m, other_output=m), "loop": scratch(m, m)}
        return super().variables(data) | tracked | {"ascent": scratch(m)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        W = super().start(data, rng)["W"]
        W = W / np.linalg.norm(W, axis=1, keepdims=True)
        return {"W": W, "Q": data.output_covariance(W)}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        factor_lateral(net.Q, p.output_noise, net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.y)
        solve(net.loop, net.y, net.ascent)
        hebb(net.W, post=net.ascent, pre=x, rate=rate.W)
        hebb(net.Q, post=net.y, pre=net.y, rate=rate.Q, decay=1.0)

    @staticmethod
    def finish(net: Fields, p: Fields) -> None:
        for i in range(len(net.y)):
            shrink = 1 / math.sqrt(dot(net.W[i], net.W[i]))
            for j in range(net.W.shape[1]):
                net.W[i, j] *= shrink

    def cost(self, net: Fields, data: Statistics) -> Array:
        variances = np.maximum(eigenvalues(data.output_covariance(net.W)), 0)
        return _cost(variances / self.output_noise)

    def shares(self, data: Statistics) -> Array:
        """The optimum's eigenvalues of W W^T that are not zero, by water-filling."""
        floors = self.output_noise / data.eigenvalues[: min(self.size(data), data.rank)]
        floors -= floors[0]  # Under heavy noise, rounding would otherwise swamp the budget.
        levels = (self.size(data) + floors.cumsum()) / np.arange(1, len(floors) + 1)
        wet = np.count_nonzero(levels > floors)
        return np.asarray(levels[wet - 1] - floors[:wet])

    def active_outputs(self, data: Statistics) -> int:
        return len(self.shares(data))

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        m, shares = self.size(data), self.shares(data)
        variances = shares * self.kept(data)
        return {
            "cost": _cost(variances / self.output_noise),
            "output_eigenvalues": padded(variances, m),
            "weight_eigenvalues": padded(shares, m),
        }

    def pace(self, data: Statistics) -> Pace:
        m, kept, shares = self.size(data), self.kept(data), self.shares(data)
        quietest = padded(shares * kept, m)[-1] + self.output_noise  # of Q + s2 I
        level = shares[0] + self.output_noise / kept[0]
        # A share near zero settles as slowly as two components that nearly tie.
        slowest = max(min(self.gap(data), shares[-1] / level), NARROW_GAP) / level
        rates = {"W": 0.1 / m * quietest / data.eigenvalues.sum(), "Q": 0.1 / m}
        return Pace(rates, relaxation=rates["W"] * slowest, headroom=3 * m)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if (least := self.shares(data)[-1]) < SMALL_SHARE:
            cause = f"a component is barely worth carrying (its share of W W^T is {least:.2g})"
            return f"{cause}, and settles slowly; give it more steps, or change output_noise"
        return super().diagnose(data, rates)


def _cost(signal_to_noise: Array) -> Array:
    return np.asarray(-np.log1p(signal_to_noise).sum(axis=-1) / np.log(4))
