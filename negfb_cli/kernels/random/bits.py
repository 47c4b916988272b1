"""SplitMix64 (Steele, Lea and Flood 2014): word n is a scrambling of key + n GOLDEN.

Numbers are put together from bits, because AVX2 cannot convert whole registers of 64-bit integers.
"""

import numpy as np

from negfb_cli.kernels.marking import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
ONE = np.float64(1).view(np.uint64)
SIGN = np.uint64(2**52)  # where the highest bit lands; added to the bits of 1, it makes 2


@kernel
def word(state: np.uint64, n: int) -> np.uint64:
    """The n-th 64 bits after `state`, counting from 0."""
    return last_round(second_round(first_round(state + np.uint64(n + 1) * GOLDEN)))


@kernel
def first_round(z: np.uint64) -> np.uint64:
    return (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)


@kernel
def second_round(z: np.uint64) -> np.uint64:
    return (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)


@kernel
def last_round(z: np.uint64) -> np.uint64:
    return z ^ (z >> np.uint64(31))


@kernel
def unit(bits: np.uint64) -> float:
    """Uniform in (0, 1)."""
    return as_number(bits >> np.uint64(12) | ONE) - (1 - 2.0**-53)


@kernel
def signed_unit(bits: np.uint64) -> float:
    """Uniform in (-1, 1), and never 0. The lowest 12 bits are not used."""
    odd = bits >> np.uint64(11) | np.uint64(1)
    return as_number(odd | ONE) - as_number((odd & SIGN) + ONE)


@kernel
def as_number(bits: np.uint64) -> float:
    return np.uint64(bits).view(np.float64)


@kernel
def as_bits(number: float) -> np.uint64:
    return np.float64(number).view(np.uint64)
