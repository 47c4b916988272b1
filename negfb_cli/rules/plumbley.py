"""Plumbley's orthonormalised principal subspace network."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, padded
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import matvec
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.feedback import FeedbackRule, settle
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Plumbley(FeedbackRule):
    """Keeps the input components above a threshold, uncorrelated and of equal variance.

        y  = (I + V V^T)^-1 W x,  z = V^T y     (eq. 6)
        dW = rate.W (y x^T - alpha W)           (eq. 7)
        dV = rate.V (y z^T - beta V)            (eq. 8)

    A leading component of variance l > alpha gives the output covariance an eigenvalue beta,
    W W^T one of beta l / alpha^2, and V V^T one of l / alpha - 1. The others give zeros.
    """

    name = "plumbley"
    feedforward = True
    metrics = ("output_eigenvalues", "weight_eigenvalues", "feedback_eigenvalues", "subspace_error")

    alpha: Positive = Field(description="The input variance below which a component is dropped")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        forward = {"W": weights(output=m, channel=data.channels), "drive": scratch(m)}
        return forward | super().variables(data)

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        W = random_rows(self.size(data), data, rng) * math.sqrt(self.beta / self.alpha)
        return {"W": W, "V": np.eye(*self.feedback_shape(data)) / 2}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.drive)
        settle(net, net.drive, p)  # eq. 6
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=p.alpha)  # eq. 7
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=p.beta)  # eq. 8

    def filter(self, net: Fields) -> Array:
        return self.settled(net, net.W)

    def active_outputs(self, data: Statistics) -> int:
        return min(self.size(data), int(np.sum(data.eigenvalues > self.alpha)))

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        m, active = self.size(data), data.eigenvalues[: self.active_outputs(data)]
        return {
            "output_eigenvalues": padded(np.full(len(active), self.beta), m),
            "weight_eigenvalues": padded(self.beta * active / self.alpha**2, m),
            "feedback_eigenvalues": padded(active / self.alpha - 1, m),
            "subspace_error": 0.0,
        }

    def pace(self, data: Statistics) -> Pace:
        eta = 0.05 / max(data.eigenvalues.sum(), self.alpha)
        return Pace({"W": eta, "V": eta * self.alpha / self.beta}, relaxation=eta * self.alpha / 4)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        return None
