"""All that a file of your own rules needs. See docs/writing-a-rule.md."""

from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count, Fraction, NonNegative, Number, Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import copy, dot, factor, invert, matvec, residual, solve, vecmat
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.kernels.plasticity import hebb, hebb_row, nudge
from negfb_cli.metrics.metric import Metric, Snapshots
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, memory, normal, scratch, uniform, weights

__all__ = [
    "Array",
    "Count",
    "Field",
    "Fields",
    "Fraction",
    "Metric",
    "NonNegative",
    "Number",
    "Pace",
    "Positive",
    "Refusal",
    "Rule",
    "Snapshots",
    "Statistics",
    "Variable",
    "copy",
    "dot",
    "factor",
    "hebb",
    "hebb_row",
    "invert",
    "kernel",
    "matvec",
    "memory",
    "normal",
    "nudge",
    "random_rows",
    "residual",
    "scratch",
    "solve",
    "uniform",
    "vecmat",
    "weights",
]
