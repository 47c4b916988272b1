"""Plumbley's decorrelating network."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.decorrelator import (
    clamped_variances,
    clamping_gains,
    clamping_load,
    require_square,
)
from negfb_cli.rules.common.feedback import FeedbackRule, settle
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.threshold import count_above, margin, near_threshold, starved_start


class Decorrelation(FeedbackRule):
    """Brings every input component stronger than beta down to beta, and leaves the rest.

        y  = (I + V V^T)^-1 x,  z = V^T y       (eq. 4)
        dV = rate (y z^T - beta V)              (eq. 5)

    A component of variance l leaves with variance min(l, beta). With K interneurons, only the
    leading K are brought down.
    """

    name = "decorrelation"
    suits = "spectrum"
    metrics = ("output_eigenvalues", "feedback_eigenvalues")

    def fitted(self, data: Statistics) -> Self:
        require_square(self, data)
        return super().fitted(data)

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        size = math.sqrt(max(self.loop_gains(data)[0], 0.25))
        return {"V": size * random_rows(self.feedback_shape(data)[1], data, rng).T}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        settle(net, x, p)  # eq. 4
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=p.beta)  # eq. 5

    def filter(self, net: Fields) -> Array:
        return self.settled(net, np.eye(net.V.shape[-2]))

    def loop_gains(self, data: Statistics) -> Array:
        return clamping_gains(data, self.beta, self.feedback_shape(data)[1])

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        gains = self.loop_gains(data)
        return {"output_eigenvalues": clamped_variances(data, gains), "feedback_eigenvalues": gains}

    def pace(self, data: Statistics) -> Pace:
        rate = 0.1 / (self.beta + clamping_load(data, self.loop_gains(data)))
        slowest = self.beta * margin(data, self.beta, self.feedback_shape(data)[1])
        return Pace({"V": rate}, relaxation=rate * slowest)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        interneurons = self.feedback_shape(data)[1]
        return (
            starved_start(self, data, count_above(data, self.beta, interneurons))
            or self.unsettled(data)
            or near_threshold(data, self.beta, interneurons, "beta")
        )
