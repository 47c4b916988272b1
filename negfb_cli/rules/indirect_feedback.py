"""A decorrelating network whose feedback passes through two layers of interneurons."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, orthonormal, solved
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import invert, matmul, matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.decorrelator import (
    clamped_variances,
    clamping_gains,
    clamping_load,
    require_square,
)
from negfb_cli.rules.common.feedback import inhibit
from negfb_cli.rules.common.rule import Pace, Rule, Size
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.threshold import count_above, margin, near_threshold, starved_start
from negfb_cli.rules.common.variables import Variable, scratch, weights


class IndirectFeedback(Rule):
    """Decorrelates through a loop of three learned matrices, none of them tied to another.

        z  = A y,  u = B z,  y = x - D u
        dA = rate.A (z y^T - beta A)
        dB = rate.B (u z^T - beta B)
        dD = rate.D (y u^T - beta D)

    A component of variance l leaves with variance min(l, beta), as in `decorrelation`. The
    symmetry that is built into that network is learned here: D ends at (B A)^T.
    """

    name = "indirect-feedback"
    citation = "After Plumbley 1994, Analysis of an unsupervised indirect feedback network"
    provenance = "A reconstruction from one sentence of Plumbley 1996; not checked against 1994."
    mean_field = True
    suits = "spectrum"
    metrics = ("output_eigenvalues", "feedback_asymmetry")

    beta: Positive = Field(1.0, description="The variance that strong components are held at")
    interneurons: Size | None = Field(None, description="In each layer; default: one a channel")

    def width(self, data: Statistics) -> int:
        return self.interneurons or data.channels

    def fitted(self, data: Statistics) -> Self:
        require_square(self, data)
        return super().fitted(data)

    def variables(self, data: Statistics) -> dict[str, Variable]:
        n, k = data.channels, self.width(data)
        return {
            "A": weights(interneuron=k, output=n),
            "B": weights(relay=k, interneuron=k),
            "D": weights(output=n, relay=k),
            **{name: scratch(k) for name in ("drive", "z", "u")},
            **{name: scratch(k, k) for name in ("loop", "inverse")},
            "y": scratch(n),
        }

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        # The loop starts as negative feedback; at random it could be positive, and run away.
        k, size = self.width(data), math.sqrt(max(self._gains(data)[0], 0.25))
        A, B = random_rows(k, data, rng), size * orthonormal(rng, k, k)
        return {"A": A, "B": B, "D": (B @ A).T}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        """The inverse of I + A D B, which takes A x to z."""
        matmul(net.A, net.D, net.inverse)
        matmul(net.inverse, net.B, net.loop)
        for k in range(len(net.z)):
            net.loop[k, k] += 1.0
        invert(net.loop, net.inverse)

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.A, x, net.drive)
        matvec(net.inverse, net.drive, net.z)
        matvec(net.B, net.z, net.u)
        inhibit(x, net.D, net.u, net.y)
        hebb(net.A, post=net.z, pre=net.y, rate=rate.A, decay=p.beta)
        hebb(net.B, post=net.u, pre=net.z, rate=rate.B, decay=p.beta)
        hebb(net.D, post=net.y, pre=net.u, rate=rate.D, decay=p.beta)

    def filter(self, net: Fields) -> Array:
        identity = np.eye(net.D.shape[-2])
        return solved(identity + net.D @ net.B @ net.A, identity)

    def active_outputs(self, data: Statistics) -> int:
        return data.rank

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        gains = self._gains(data)
        symmetry = {"feedback_asymmetry": 0.0} if gains.any() else {}
        return {"output_eigenvalues": clamped_variances(data, gains), **symmetry}

    def pace(self, data: Statistics) -> Pace:
        rate = 0.05 / (self.beta + clamping_load(data, self._gains(data)))
        slowest = self.beta * margin(data, self.beta, self.width(data)) / 2
        return Pace(dict.fromkeys("ABD", rate), relaxation=rate * slowest)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        k = self.width(data)
        starved = starved_start(self, data, count_above(data, self.beta, k))
        return starved or near_threshold(data, self.beta, k, "beta")

    def _gains(self, data: Statistics) -> Array:
        return clamping_gains(data, self.beta, self.width(data))
