"""Harpur and Prager's rectified feedback network."""

import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Count
from negfb_cli.inputs.sources.bars import bar_patterns
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import copy, dot
from negfb_cli.kernels.marking import Fields
from negfb_cli.kernels.plasticity import hebb
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.variables import Variable, scratch, weights


class Harpur(Rule):
    """Finds the non-negative parts that non-negative inputs are made of.

        e    = x - W^T y
        y_i <- max(0, y_i + w_i . e / |w_i|^2)      (from y = 0, unit by unit, `sweeps` times)
        W   <- max(0, W + rate y e^T)

    Settling unit by unit has the same equilibrium as y <- max(0, y + mu W e), but no step size mu
    that the growing weights could make unstable. On `bars`, each bar gets a row of W, if there
    are as many outputs as bars. Spare outputs go on to break the bars into pieces.
    """

    name = "harpur"
    citation = "Harpur and Prager 1994, Proc. ISANN'94; 1996, Network 7"
    provenance = "The form of their later work, not checked against it; the settling order is ours."
    linear = False
    suits = "bars"
    metrics = ("bars_found", "weight_eigenvalues")

    sweeps: Annotated[Count, Field(le=10_000)] = Field(10, description="Of settling, each sample")
    rectify_outputs: bool = Field(True, description="Keep y non-negative")
    rectify_weights: bool = Field(True, description="Keep W non-negative")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m, n = self.size(data), data.channels
        activities = {"y": scratch(m), "error": scratch(n), "gain": scratch(m)}
        return {"W": weights(output=m, channel=n)} | activities

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        # W carries the input's units, which leaves y and the rate without any.
        scale = 0.2 * math.sqrt(data.eigenvalues.mean())
        return {"W": scale * rng.random((self.size(data), data.channels))}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        for i in range(len(net.y)):
            square = dot(net.W[i], net.W[i])
            net.gain[i] = 1.0 / square if square != 0.0 else 0.0

    @staticmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        copy(x, net.error)
        for i in range(len(net.y)):
            net.y[i] = 0.0
        for _ in range(p.sweeps):
            for i in range(len(net.y)):
                change = net.gain[i] * dot(net.W[i], net.error)
                if p.rectify_outputs and change < -net.y[i]:
                    change = -net.y[i]
                if change != 0.0:
                    net.y[i] += change
                    for j in range(len(x)):
                        net.error[j] -= change * net.W[i, j]
        hebb(net.W, post=net.y, pre=net.error, rate=rate.W)

    @staticmethod
    def finish(net: Fields, p: Fields) -> None:
        for i in range(net.W.shape[0] if p.rectify_weights else 0):
            for j in range(net.W.shape[1]):
                if net.W[i, j] < 0.0:
                    net.W[i, j] = 0.0

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        bars = bar_patterns(data)
        return {} if bars is None else {"bars_found": len(bars)}

    def pace(self, data: Statistics) -> Pace:
        return Pace({"W": 0.05})

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if not (self.rectify_outputs and self.rectify_weights):
            return "with signed outputs or weights, mixtures of parts explain the input as well"
        bars, m = bar_patterns(data), self.size(data)
        if bars is not None and m < len(bars):
            return f"each bar needs an output; set outputs to {len(bars)}"
        if bars is not None and m > len(bars):
            return f"in time, spare outputs break the bars into pieces; set outputs to {len(bars)}"
        return None
