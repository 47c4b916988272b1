"""SplitMix64 (Steele, Lea and Flood 2014): word n is a scrambling of key + n GOLDEN."""

import numpy as np

from negfb_cli.kernels.marking import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def word(state: np.uint64, n: int) -> np.uint64:
    """The n-th 64 bits after `state`, counting from 0."""
    z = state + np.uint64(n + 1) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def unit(bits: np.uint64) -> float:
    """Uniform in (0, 1)."""
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@kernel
def signed_unit(bits: np.uint64) -> float:
    """Uniform in (-1, 1), and never 0. The lowest 12 bits are not used."""
    return float(np.int64(bits) >> 11 | 1) * 2.0**-52
