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
from negfb_cli.rules.common.threshold import count_above, margin, near_threshold, starved_start
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Plumbley(FeedbackRule):
    """Keeps the input components above a threshold, uncorrelated and of equal variance.

        y  = (I + V V^T)^-1 W x,  z = V^T y     (eq. 6)
        dW = rate.W (y x^T - alpha W)           (eq. 7)
        dV = rate.V (y z^T - beta V)            (eq. 8)

    A leading component of variance l > alpha gives the output covariance an eigenvalue beta,
    W W^T one of beta l / alpha^2, and V V^T one of l / alpha - 1. The others give zeros.
    That limit is stable whenever rate.W alpha <= rate.V beta, and least noisy at equality.
    """

    name = "plumbley"
    feedforward = True
    suits = "spectrum"
    metrics = ("output_eigenvalues", "weight_eigenvalues", "feedback_eigenvalues", "subspace_error")

    alpha: Positive = Field(description="The input variance below which a component is dropped")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        forward = {"W": weights(output=m, channel=data.channels), "drive": scratch(m)}
        return forward | super().variables(data)

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        # Sized for the strongest component, so that no output starts far above beta.
        gain = max(self.loop_gains(data)[0], 0.25)
        W = random_rows(self.size(data), data, rng) * math.sqrt((1 + gain) * self.beta / self.alpha)
        return {"W": W, "V": np.eye(*self.feedback_shape(data)) * math.sqrt(gain)}

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        matvec(net.W, x, net.drive)
        settle(net, net.drive, p)  # eq. 6
        hebb(net.W, post=net.y, pre=x, rate=rate.W, decay=p.alpha)  # eq. 7
        hebb(net.V, post=net.y, pre=net.z, rate=rate.V, decay=p.beta)  # eq. 8

    def filter(self, net: Fields) -> Array:
        return self.settled(net, net.W)

    def active_outputs(self, data: Statistics) -> int:
        return count_above(data, self.alpha, self.size(data))

    def loop_gains(self, data: Statistics) -> Array:
        return np.maximum(padded(data.eigenvalues, self.size(data)) / self.alpha - 1, 0)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        m, active = self.size(data), data.eigenvalues[: self.active_outputs(data)]
        return {
            "output_eigenvalues": padded(np.full(len(active), self.beta), m),
            "weight_eigenvalues": padded(self.beta * active / self.alpha**2, m),
            "feedback_eigenvalues": self.loop_gains(data),
            "subspace_error": 0.0,
        }

    def pace(self, data: Statistics) -> Pace:
        # When W and V decay alike, the noise that a strong component puts into one cancels that
        # in the other, so the spread of the active components does not limit the rate.
        m, active = self.size(data), self.active_outputs(data)
        weakest = self.alpha * (1 + self.loop_gains(data)[-1])
        decay = 0.1 / (1 + active + data.eigenvalues[active:].sum() / weakest)
        rates = {"W": decay / self.alpha, "V": decay / self.beta}
        return Pace(rates, decay * margin(data, self.alpha, m) / 2, headroom=0.2 / decay)

    def ratio_bound(self, data: Statistics) -> float:
        """The limit is stable if and only if rate.W alpha / (rate.V beta) is below this."""
        active = data.eigenvalues[: self.active_outputs(data)]
        if len(active) == 0:
            return math.inf
        # Of the active components, the two furthest apart are the first to start spinning.
        total, gap = active[0] + active[-1], active[0] - active[-1]
        of_pair = total * (total - 2 * self.alpha) / gap**2 if gap else math.inf
        of_silent = active[0] / (active[0] - self.alpha)
        return float(min(of_pair, of_silent) if len(active) < self.size(data) else of_pair)

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        active, (m, interneurons) = self.active_outputs(data), self.feedback_shape(data)
        if interneurons < active:
            return (
                f"{active} components lie above alpha, but the interneurons can hold down only "
                f"{interneurons}; set interneurons to {active} or more"
            )
        return (
            starved_start(self, data, active)
            or self.unsettled(data)
            or self._spinning(data, rates)
            or near_threshold(data, self.alpha, m, "alpha")
        )

    def _spinning(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        safe, top = self.beta / self.alpha, data.eigenvalues[0]
        remedy = f"up to beta / alpha = {safe:.4g} is always stable"
        if rates["W"] > (bound := safe * self.ratio_bound(data)) * rates["V"]:
            past = f"rate.W / rate.V is past the stability bound of {bound:.4g}"
            return f"{past}, so the weights spin; {remedy}"
        # Until the second component has grown, its output is as good as silent.
        if self.size(data) > 1 and rates["W"] * (top - self.alpha) > rates["V"] * safe * top:
            above = f"with rate.W / rate.V above {safe * top / (top - self.alpha):.4g}"
            return f"{above}, weights that start far from the limit can spin; {remedy}"
        return None
