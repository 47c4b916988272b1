"""Uniform, Laplace and normal numbers, by formulas that the compiler can vectorise.

The C library's log, sine and cosine take one value at a time, so polynomials that are exact to
rounding stand in for them. These draws take under half the ziggurat's time.

Each is made in several short passes, because a CPU overlaps only a few long chains of instructions.
"""

import math

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import kernel
from negfb_cli.kernels.random.bits import (
    GOLDEN,
    ONE,
    as_bits,
    as_number,
    first_round,
    last_round,
    second_round,
    signed_unit,
    unit,
)

# Coefficients of even powers, the highest first, fitted at Chebyshev nodes: of 2 atanh(s) / s up to
# s = 0.172, and of sin(u pi / 2) / u and cos(u pi / 2) up to u = 1.
ATANH = (
    0.16837659970680488, 0.18121934431215214, 0.22223434547517906, 0.2857141602110767,
    0.40000000061741614, 0.6666666666655292, 2.0000000000000004,
)  # fmt: skip
SINE = (
    -6.449471237809134e-10, 5.688318064017795e-08, -3.5988107063136794e-06, 0.0001604411695631063,
    -0.004681754131447062, 0.07969262624568337, -0.6459640975062232, 1.5707963267948963,
)  # fmt: skip
COSINE = (
    6.3317327178079e-11, -6.382235924529259e-09, 4.7108307433635577e-07, -2.5202039782228713e-05,
    0.0009192602739434877, -0.02086348076317886, 0.25366950790103104, -1.233700550136169,
    1.0,
)  # fmt: skip
ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.uint64)
MANTISSA = np.uint64(2**52 - 1)


@kernel
def draw_uniform(state: np.uint64, out: Array, spare: Array) -> None:
    _begin_words(state, out)
    for i in range(len(out)):
        out[i] = unit(_word(out[i]))


@kernel
def draw_signed_uniform(state: np.uint64, out: Array, spare: Array) -> None:
    _begin_words(state, out)
    for i in range(len(out)):
        out[i] = signed_unit(_word(out[i]))


@kernel
def draw_laplace(state: np.uint64, out: Array, spare: Array) -> None:
    """Of the density exp(-|x|)."""
    _begin_words(state, out)
    _signed_uniform_for_log(out, spare)
    for i in range(len(out)):
        out[i] = _signed_log(out[i], spare[i])


@kernel
def draw_normal(state: np.uint64, out: Array, spare: Array) -> None:
    """Of the density exp(-x^2), by Box and Muller's method: a signed radius, and half a turn."""
    half = len(out) // 2
    first, second = out[:half], out[half:]
    _begin_words(state, out)
    _signed_uniform_for_log(first, spare)
    for i in range(half):
        first[i] = _signed_log(first[i], spare[i])
    for i in range(half):
        radius = math.copysign(math.sqrt(abs(first[i])), first[i])
        angle = signed_unit(_word(second[i]))
        first[i] = radius * angle * _series(SINE, angle * angle)
        second[i] = radius * _series(COSINE, angle * angle)


@kernel
def _begin_words(state: np.uint64, out: Array) -> None:
    """Leaves bits in `out`, which `_word` finishes."""
    for i in range(len(out)):
        state += GOLDEN
        out[i] = as_number(first_round(state))
    for i in range(len(out)):
        out[i] = as_number(second_round(as_bits(out[i])))


@kernel
def _word(begun: float) -> np.uint64:
    return last_round(as_bits(begun))


@kernel
def _signed_uniform_for_log(out: Array, ratios: Array) -> None:
    """The ratio of x is (m - 1) / (m + 1), where |x| = 2^power m and 1 / 2 < m^2 < 2."""
    for i in range(len(out)):
        out[i] = x = signed_unit(_word(out[i]))
        m = as_number((_centred_bits(x) & MANTISSA) + ROOT_HALF)
        ratios[i] = (m - 1) / (m + 1)


@kernel
def _signed_log(x: float, ratio: float) -> float:
    """|log |x||, with the sign of x."""
    power = np.int32(np.int64(_centred_bits(x) >> np.uint64(52)) - 1023)
    return math.copysign(power * math.log(2) + ratio * _series(ATANH, ratio * ratio), x)


@kernel
def _centred_bits(x: float) -> np.uint64:
    return as_bits(abs(x)) + (ONE - ROOT_HALF)


@kernel
def _series(coefficients: tuple[float, ...], square: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * square + coefficient
    return total
