"""Plumbley's decorrelating network."""

from typing import Self

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.feedback import FeedbackRule, settle
from negfb_cli.rules.common.start import random_rows


class Decorrelation(FeedbackRule):
    """Brings every input component stronger than beta down to beta, and leaves the rest.

        y  = (I + V V^T)^-1 x,  z = V^T y       (eq. 4)
        dV = rate (y z^T - beta V)              (eq. 5)

    A component of variance l leaves with variance min(l, beta). With K interneurons, only the
    leading K are brought down.
    """

    name = "decorrelation"
    metrics = ("output_eigenvalues", "feedback_eigenvalues")

    def fitted(self, data: Statistics) -> Self:
        if self.size(data) != data.channels:
            raise Refusal(f"{self.name} has one output a channel; leave this out", "outputs")
        return super().fitted(data)

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"V": random_rows(self.feedback_shape(data)[1], data, rng).T / 2}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        settle(net, x, p)  # eq. 4
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=p.beta)  # eq. 5

    def filter(self, net: Fields) -> Array:
        return self.settled(net, np.eye(net.V.shape[-2]))

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        inhibition = np.maximum(np.sqrt(data.eigenvalues / self.beta) - 1, 0)
        inhibition[self.feedback_shape(data)[1] :] = 0
        return {
            "output_eigenvalues": np.sort(data.eigenvalues / (1 + inhibition) ** 2)[::-1],
            "feedback_eigenvalues": inhibition,
        }
