"""The error-gated Hebbian rule, from independent to principal components."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, padded
from negfb_cli.base.settings import Fraction
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import dot, matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.gated import GatedRule
from negfb_cli.rules.common.priors import scores
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import GAUSSIAN, source_kurtosis, typical_samples
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, memory, scratch


class EghrBeta(GatedRule):
    """Blends the error-gated rules for independent (beta = 0) and principal components (beta = 1).

        u  = W x,  E = sum_i z(u_i),  z = -log prior,  g = dz/du,  P = (|x|^2 - |u|^2) / 2
        dW = rate [(1 - beta) (1 + <E> - E) g(u) + beta (P - <P>) u] x^T

    The running means <.> are moved after each update; the first update only sets them. The cost
    is (1 - beta) (Var E / 2 - <E>) + beta Var P / 2. Its second term grows as the input's scale
    to the fourth power, so a beta between 0 and 1 is meant for variances near 1.
    """

    name = "eghr-beta"
    citation = "Isomura and Toyoizumi 2018, Scientific Reports 8"
    provenance = "Structure read in Toyoizumi's talk; the 1/2 in P and 1 + <E> are unchecked."
    metrics = ("amari_index", "source_correlation", "subspace_error")

    beta: Fraction = Field(0.0, description="The weight of the term for principal components")
    rho: Fraction = Field(0.001, gt=0, description="How far each sample moves the running means")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        means = {"mean_E": memory(), "mean_P": memory(), "samples": memory()}
        sums = {"sum_E": scratch(), "sum_P": scratch(), "batch": scratch()}
        return super().variables(data) | means | sums

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        if self.beta == 1:
            return {"W": random_rows(self.size(data), data, rng)}
        return super().start(data, rng)

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        net.sum_E = net.sum_P = net.batch = 0.0

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.u)
        E, P = scores(net.u, p, net.g), (dot(x, x) - dot(net.u, net.u)) / 2
        net.sum_E += E
        net.sum_P += P
        net.batch += 1
        if net.samples > 0:
            independent, principal = (1 - p.beta) * (1 + net.mean_E - E), p.beta * (P - net.mean_P)
            for i in range(len(net.g)):
                net.g[i] = independent * net.g[i] + principal * net.u[i]
            hebb(net.W, post=net.g, pre=x, rate=rate.W)

    @staticmethod
    def finish(net: Fields, p: Fields) -> None:
        net.samples += net.batch
        # A plain average until 1 / rho samples are in, so that the means need no starting value.
        share = min(max(p.rho, 1 / net.samples), 1 / net.batch)
        net.mean_E += share * (net.sum_E - net.batch * net.mean_E)
        net.mean_P += share * (net.sum_P - net.batch * net.mean_P)

    def cost(self, net: Fields, data: Statistics) -> Array:
        x = typical_samples(data).T
        power = np.sum(x**2, axis=0)

        def of(u: Array) -> float:
            E, P = self.energy(u), (power - np.sum(u**2, axis=0)) / 2
            return float((1 - self.beta) * (E.var() / 2 - E.mean()) + self.beta * P.var() / 2)

        return np.array([of(W @ x) for W in net.W])

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        if self.beta == 1 and _gaussian(data):
            principal = padded(data.eigenvalues, self.size(data))
            return {"subspace_error": 0.0, "output_eigenvalues": principal}
        return super().predict(data) if self.beta == 0 else {}

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if self.beta == 0:
            return super().diagnose(data, rates)
        if self.beta < 1:
            return "between beta 0 and 1, sources compete by both variance and kurtosis"
        if not _gaussian(data):
            return "beta = 1 ranks sources by variance^2 (kurtosis + 2): true PCA if Gaussian"
        return None

    def pace(self, data: Statistics) -> Pace:
        """The two terms' noises add, and so do the reciprocals of their safe rates."""
        independent, variances = super().pace(data), data.eigenvalues
        safe = 0.02 / (variances.sum() * math.sqrt(np.sum(variances**2)))
        if self.beta == 1:
            return Pace(
                {"W": safe}, safe * variances[self.active_outputs(data) - 1] ** 2 / 4, {"W": 1.0}
            )
        share = 1 / (1 - self.beta + self.beta * independent.rates["W"] / safe)
        assert independent.relaxation
        return independent._replace(
            rates={"W": share * independent.rates["W"]},
            relaxation=share * (1 - self.beta) * independent.relaxation,
        )


def _gaussian(data: Statistics) -> bool:
    return bool((np.abs(source_kurtosis(data, data.rank)) < GAUSSIAN).all())
