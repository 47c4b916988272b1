"""Similarity matching: Hebbian and anti-Hebbian networks derived from an objective."""

import math
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from negfb_cli.base.arrays import Array, padded, solved
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import factor, matvec, solve, vecmat
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.kernels.plasticity import hebb, nudge
from negfb_cli.rules.common.lateral import factor_lateral, lateral_matrix
from negfb_cli.rules.common.principal import PrincipalRule
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.threshold import count_above, margin, near_threshold
from negfb_cli.rules.common.variables import Variable, scratch, weights


class SimilarityMatching(PrincipalRule):
    """Keeps the similarities between samples with fewer outputs, by local learning alone.

        dW = rate.W (y x^T - W), and by form:
        projection       Q y = W x                  dQ = rate.Q (y y^T - Q)
        whitening        Q y = W x                  dQ = rate.Q (y y^T - I)
        soft-threshold   (Q + alpha I) y = W x      dQ = rate.Q (y y^T - Q)
        hard-threshold   alpha y = W x - V z        dV = rate.V (y z^T - V)
                         (Q + alpha I) z = V^T y    dQ = rate.Q (z z^T - Q)

    A leading component of variance l leaves with variance l, 1, l - alpha and l in that order; the
    last two drop it if l < alpha. The 2018 paper's eta is rate.W / 2, and its tau is eta / rate.Q.
    """

    name = "similarity-matching"
    citation = (
        "Pehlevan, Sengupta and Chklovskii 2018, Neural Computation 30; "
        "Pehlevan and Chklovskii 2015, NIPS 28"
    )
    provenance = (
        "Projection and whitening read in the 2018 source. The threshold forms are matrix forms "
        "of the 2015 rules, not checked against that source; their limits are derived."
    )
    feedforward = True

    form: Literal["projection", "whitening", "soft-threshold", "hard-threshold"] = Field(
        "projection", description="What becomes of the leading components"
    )
    alpha: Positive | None = Field(
        None, description="For the threshold forms, the input variance below which one is dropped"
    )

    @model_validator(mode="after")
    def _has_its_threshold(self) -> Self:
        if self.form.endswith("threshold") and self.alpha is None:
            raise Refusal(f"missing; {self.form} needs the variance to cut at", "alpha")
        if not self.form.endswith("threshold") and self.alpha is not None:
            raise Refusal(f"{self.form} has no threshold; remove this, or change form", "alpha")
        return self

    @property
    def threshold(self) -> float:
        return self.alpha or 0.0

    def fitted(self, data: Statistics) -> "SimilarityMatching":
        super().fitted(data)
        if self.alpha is None:
            self.require_rank(data)
        network = {"whitening": Whitening, "hard-threshold": HardThreshold}.get(self.form)
        return (network or SimilarityMatching).model_construct(**self.values())

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        lateral = {"Q": weights(output=m, inhibitor=m), "drive": scratch(m), "loop": scratch(m, m)}
        return super().variables(data) | lateral

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        weakest = self.weakest(data)
        rows = super().start(data, rng)["W"]
        return {"W": weakest * rows, "Q": weakest * np.eye(len(rows))}

    def constants(self, data: Statistics) -> dict[str, float]:
        return {"alpha": self.threshold}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        factor_lateral(net.Q, p.alpha, net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        respond(net, x)
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=1.0)
        hebb(net.Q, post=net.y, pre=net.y, rate=rate.Q, decay=1.0)

    def filter(self, net: Fields) -> Array:
        return solved(lateral_matrix(net.Q, self.threshold), net.W)

    def active_outputs(self, data: Statistics) -> int:
        return count_above(data, self.threshold, self.size(data))

    def passed(self, kept: Array) -> Array:
        """The variances that these components leave with."""
        return kept - self.threshold

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        m, kept = self.size(data), self.kept(data)
        return {
            "output_eigenvalues": padded(self.passed(kept), m),
            "weight_eigenvalues": padded(self.passed(kept) * kept, m),
            "subspace_error": 0.0,
        }

    def weakest(self, data: Statistics) -> float:
        """The variance of the last component kept, or the threshold if none is."""
        return float(self.kept(data).min()) if self.active_outputs(data) else self.threshold

    def pace(self, data: Statistics) -> Pace:
        # W and Q are running means, whose noise grows with the variance that the outputs leave.
        load = self.size(data) + np.minimum(data.eigenvalues / self.weakest(data), 1).sum()
        rate, room = 0.1 / load, self.size(data)
        gap = margin(data, self.alpha, room) if self.alpha else self.resolvable_gap(data)
        rates = {name: rate for name, each in self.variables(data).items() if each.kept}
        return Pace(rates, relaxation=rate * gap, headroom=2 * load)

    def least_ratio(self, strong: float, weak: float) -> float:
        """The rate.Q / rate.W above which two such components are stable together."""
        return (strong - weak) ** 2 / (strong**2 + weak**2)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if self.alpha:
            near = near_threshold(data, self.alpha, self.size(data), "alpha")
            return near or super().diagnose(data, rates)
        least = self.least_ratio(data.eigenvalues[0], self.weakest(data))
        if rates["Q"] < least * rates["W"]:
            return f"the limit is unstable unless rate.Q / rate.W exceeds {least:.3g}"
        if rates["Q"] < 2 * least * rates["W"]:
            cause = f"rate.Q / rate.W is close to its bound of {least:.3g}"
            return f"{cause}, where some starts keep the weights turning; double rate.Q"
        return super().diagnose(data, rates)


class Whitening(SimilarityMatching):
    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        start, gain = super().start(data, rng), data.eigenvalues[0] / self.weakest(data)
        return {"W": start["W"] * gain / math.sqrt(data.eigenvalues[0]), "Q": start["Q"] * gain}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        respond(net, x)
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=1.0)
        hebb(net.Q, post=net.y, pre=net.y, rate=rate.Q)
        for i in range(len(net.y)):
            nudge(net.Q, i, i, -1.0, rate.Q)

    def passed(self, kept: Array) -> Array:
        return np.ones(len(kept))

    def pace(self, data: Statistics) -> Pace:
        # Q must take steps small beside the weakest variance, yet outrun W on the strongest.
        pace, weakest = super().pace(data), self.weakest(data)
        share = weakest / data.eigenvalues[0]
        rates = {"W": pace.rates["W"] * share, "Q": pace.rates["Q"] * weakest}
        return pace._replace(rates=rates, relaxation=rates["W"] * self.resolvable_gap(data))

    def least_ratio(self, strong: float, weak: float) -> float:
        return (strong - weak) ** 2 / (strong + weak)


class HardThreshold(SimilarityMatching):
    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return super().variables(data) | {
            "Q": weights(interneuron=m, inhibitor=m),
            "V": weights(output=m, interneuron=m),
            "z": scratch(m),
            "inner_loop": scratch(m, m),
            "reply": scratch(m, m),
        }

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        start = super().start(data, rng)
        return start | {"V": start["Q"]}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        factor_lateral(net.Q, p.alpha, net.inner_loop)
        for i in range(len(net.y)):
            solve(net.inner_loop, net.V[i], net.reply[i])  # z for y = the i-th unit vector
            matvec(net.V, net.reply[i], net.loop[i])
            net.loop[i, i] += p.alpha
        factor(net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        respond(net, x)
        vecmat(net.y, net.reply, net.z)
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=1.0)
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=1.0)
        hebb(net.Q, post=net.z, pre=net.z, rate=rate.Q, decay=1.0)

    def filter(self, net: Fields) -> Array:
        inhibition = net.V @ solved(lateral_matrix(net.Q, self.threshold), net.V.mT)
        return solved(lateral_matrix(inhibition, self.threshold), net.W)

    def passed(self, kept: Array) -> Array:
        return kept


@kernel
def respond(net: Fields, x: Array) -> None:
    matvec(net.W, x, net.drive)
    solve(net.loop, net.drive, net.y)
