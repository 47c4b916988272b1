"""Random numbers addressed by position, so that any stretch of a stream can be drawn alone.

That is why a checkpoint holds no generator state, and block lengths never change the data. The
bits are SplitMix64's (Steele, Lea and Flood 2014). One ziggurat (Marsaglia and Tsang 2000) turns
them into any density exp(-|x|^a), several times faster than NumPy draws a normal.
"""

import functools
import hashlib
import math
from dataclasses import dataclass

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import kernel
from negfb_cli.kernels.native import Native

LAYERS = 1024
WIDTH, CORE, FLOOR, HEIGHT = range(4)  # A layer's core lies wholly under the density.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Stream:
    """An endless sequence of random numbers, fixed by a seed and a purpose."""

    path: tuple[int | str, ...]

    def branch(self, *purpose: int | str) -> "Stream":
        """An independent stream."""
        return Stream(self.path + purpose)

    @functools.cached_property
    def key(self) -> int:
        return int.from_bytes(hashlib.sha256(repr(self.path).encode()).digest()[:8], signed=True)

    def generator(self) -> np.random.Generator:
        """For what is drawn once, such as a matrix."""
        return np.random.default_rng(self.key % 2**64)

    def uniform(self, start: int, count: int, width: int = 1) -> Array:
        """Rows `start` to `start + count` of a table of numbers in (0, 1)."""
        return self._table(_fill_uniform, start, count, np.ones(width), 0.0)

    def centred_uniform(self, start: int, count: int, ranges: Array) -> Array:
        return self._table(_fill_uniform, start, count, ranges, 0.5)

    def normal(self, start: int, count: int, width: int = 1) -> Array:
        return self.generalized_gaussian(start, count, np.ones(width), 2.0)

    def generalized_gaussian(
        self, start: int, count: int, deviations: Array, exponent: float
    ) -> Array:
        """Rows of a table whose columns have these standard deviations."""
        scales = deviations / natural_deviation(exponent)
        return self._table(_fill_ziggurat, start, count, scales, _layers(exponent), float(exponent))

    def _table(self, fill: Native, start: int, count: int, scales: Array, *shape: object) -> Array:
        width = len(scales)
        out = np.empty((count, width))
        if out.size:
            # Narrow rows are filled several at a time, to keep the inner loop long.
            scales = scales[None].repeat(-(-256 // width), axis=0).reshape(-1)
            fill(self.key, start * width, scales, out.reshape(-1), *shape)
        return out


def natural_deviation(exponent: float) -> float:
    """The standard deviation of the density exp(-|x|^exponent)."""
    return math.exp((math.lgamma(3 / exponent) - math.lgamma(1 / exponent)) / 2)


@kernel
def _scramble(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _unit(bits: np.uint64) -> float:
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@kernel
def _signed_unit(bits: np.uint64) -> float:
    return float(np.int64(bits) >> 11) * 2.0**-52


@Native
def _fill_uniform(key: int, start: int, scales: Array, out: Array, centre: float) -> None:
    for first in range(0, len(out), max(1, len(scales))):
        row = out[first:]
        for i in range(min(len(scales), len(row))):
            bits = _scramble(np.uint64(key) + np.uint64(start + first + i + 1) * GOLDEN)
            row[i] = (_unit(bits) - centre) * scales[i]


@Native
def _fill_ziggurat(
    key: int, start: int, scales: Array, out: Array, layers: Array, exponent: float
) -> None:
    state = np.uint64(key) + np.uint64(start) * GOLDEN
    for first in range(0, len(out), max(1, len(scales))):
        row = out[first:]
        for i in range(min(len(scales), len(row))):
            state += GOLDEN
            bits = _scramble(state)
            layer = np.int64(bits) & (LAYERS - 1)
            x = _signed_unit(bits) * layers[layer, WIDTH]
            if abs(x) >= layers[layer, CORE]:
                x = _draw_at_edge(bits, layers, exponent)
            row[i] = x * scales[i]


@kernel
def _draw_at_edge(bits: np.uint64, layers: Array, exponent: float) -> float:
    """Finish a draw that fell outside its layer's core, with bits seeded by the first ones."""
    state = bits
    while True:
        layer = np.int64(bits) & (LAYERS - 1)
        x = _signed_unit(bits) * layers[layer, WIDTH]
        if abs(x) < layers[layer, CORE]:
            return float(x)
        height = _unit(_scramble(state + GOLDEN))
        if layer > 0:
            height = layers[layer, FLOOR] + height * layers[layer, HEIGHT]
            if height < math.exp(-(abs(x) ** exponent)):
                return float(x)
        else:
            # In t = |x|^a the tail is a gamma density's, which an exponential envelops.
            edge = layers[0, CORE] ** exponent
            slope = _tail_slope(edge, exponent)
            t = edge - math.log(_unit(_scramble(state + GOLDEN + GOLDEN))) / slope
            if height < (t / edge) ** (1 / exponent - 1) * math.exp((slope - 1) * (t - edge)):
                return math.copysign(t ** (1 / exponent), x)
        state += np.uint64(3) * GOLDEN
        bits = _scramble(state)


@kernel
def _tail_slope(edge: float, exponent: float) -> float:
    return 1.0 - max(0.0, 1 / exponent - 1) / edge


@functools.cache
def _layers(exponent: float) -> Array:
    """The ziggurat's layers, of equal area.

    Bisection finds a base whose stack of layers just covers the density. Any that covers it gives
    exact draws; a loose one only wastes some.
    """
    low, high = max(1.0, 1 / exponent), 20 + 3 / exponent
    for _ in range(16):
        middle = (low + high) / 2
        covers = _stack(middle, exponent)[-1][CORE] == 0
        low, high = (middle, high) if covers else (low, middle)
    return np.array(_stack(low, exponent))


def _stack(edge: float, exponent: float) -> list[tuple[float, float, float, float]]:
    width, floor = edge ** (1 / exponent), math.exp(-edge)
    area = width * floor * (1 + 1 / (exponent * edge * _tail_slope(edge, exponent)))
    layers = [(area / floor, width, 0.0, floor)]
    for _ in range(LAYERS - 1):
        height = area / width
        core = (-math.log(floor + height)) ** (1 / exponent) if floor + height < 1 else 0.0
        layers.append((width, core, floor, height))
        width, floor = core or width, floor + height
    return layers
