"""Decorrelation by direct inhibition between the outputs."""

import math
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, solved
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import solve
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb, nudge
from negfb_cli.rules.common.decorrelator import require_square
from negfb_cli.rules.common.lateral import factor_lateral, lateral_matrix
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.variables import Variable, scratch, weights


class LateralInhibition(Rule):
    """Decorrelates the channels through direct, symmetric inhibition between the outputs.

        y  = (I + L)^-1 x
        dL = rate (y y^T - beta I)      (self-inhibiting)
        dL = rate offdiag(y y^T)        (barlow-foldiak)

    Self-inhibition ends at I + L = (C / beta)^(1/2), so every component leaves with variance beta,
    the weak ones amplified. Without it the outputs end uncorrelated, with unequal variances.
    A run diverges when I + L stops being positive definite, since y can then no longer settle.
    """

    name = "lateral-inhibition"
    citation = "Plumbley 1993, Neural Networks 6; Barlow and Foldiak 1989, in The Computing Neuron"
    provenance = "Equations from the literature, not checked against these sources; limits derived."
    mean_field = True
    suits = "full-rank"
    metrics = ("output_eigenvalues", "output_correlation")

    form: Literal["self-inhibiting", "barlow-foldiak"] = Field(
        "self-inhibiting", description="Whether the diagonal of L is learned too"
    )
    beta: Positive = Field(1.0, description="The output variance, where there is self-inhibition")

    @property
    def self_inhibiting(self) -> bool:
        return self.form == "self-inhibiting"

    def fitted(self, data: Statistics) -> Self:
        require_square(self, data)
        if data.rank < data.channels:
            raise Refusal(
                f"{self.name} needs an input of full rank, but these {data.channels} channels have "
                f"rank {data.rank}; drop the dependent ones, add noise, or use decorrelation",
                "name",
            )
        return super().fitted(data)

    def variables(self, data: Statistics) -> dict[str, Variable]:
        n = data.channels
        return {"L": weights(output=n, inhibitor=n), "y": scratch(n), "loop": scratch(n, n)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        strongest = math.sqrt(data.eigenvalues[0] / self.beta)
        return {"L": (strongest - 1) * np.eye(data.channels)} if self.self_inhibiting else {}

    def constants(self, data: Statistics) -> dict[str, float]:
        return {"beta": self.beta, "self_inhibiting": self.self_inhibiting}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        factor_lateral(net.L, 1.0, net.loop)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        solve(net.loop, x, net.y)
        hebb(net.L, post=net.y, pre=net.y, rate=rate.L)
        for i in range(len(x)):
            nudge(net.L, i, i, -p.beta if p.self_inhibiting else -(net.y[i] ** 2), rate.L)

    def filter(self, net: Fields) -> Array:
        return solved(lateral_matrix(net.L, 1.0), np.eye(net.L.shape[-1]))

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        equal = {"output_eigenvalues": np.full(data.channels, self.beta)}
        return {"output_correlation": 0.0, **(equal if self.self_inhibiting else {})}

    def pace(self, data: Statistics) -> Pace:
        # Errors relax at sums of two eigenvalues of (I + L)^-1 times the output covariance.
        roots = np.sqrt(data.eigenvalues)
        if self.self_inhibiting:
            speeds = self.beta**1.5 / roots
        else:
            # The limit has no closed form; I + L is near C^(1/2) scaled to a unit diagonal.
            scaled = data.eigenvectors * (data.eigenvectors**2 @ roots)[:, None] ** 1.5
            speeds = np.linalg.eigvalsh(scaled / roots @ scaled.T)
        rate = 0.1 / speeds.sum()
        return Pace({"L": rate}, relaxation=rate * speeds.min())

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if rates["L"] < 10 * self.pace(data).rates["L"]:
            return None
        return "at this rate one sample can make I + L indefinite, and then y cannot settle"
