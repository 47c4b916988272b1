"""What networks with one output a channel, and no forward weights, have in common."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.rule import Rule


def require_square(rule: Rule, data: Statistics) -> None:
    if rule.size(data) != data.channels:
        raise Refusal(f"{rule.name} has one output a channel; leave this out", "outputs")


def clamping_gains(data: Statistics, beta: float, interneurons: int) -> Array:
    """The feedback on each component that brings the leading ones down to variance beta."""
    gains = np.maximum(np.sqrt(data.eigenvalues / beta) - 1, 0)
    gains[interneurons:] = 0
    return np.asarray(gains)


def clamped_variances(data: Statistics, gains: Array) -> Array:
    """The output's eigenvalues under that feedback, descending."""
    return np.sort(data.eigenvalues / (1 + gains) ** 2)[::-1]


def clamping_load(data: Statistics, gains: Array) -> float:
    """How much one sample moves the least inhibited output, per unit rate and on average."""
    return float(np.sum(data.eigenvalues / (1 + gains)) / (1 + gains.min()))
