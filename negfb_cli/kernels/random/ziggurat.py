"""Exact draws from any density exp(-|x|^a), by a ziggurat (Marsaglia and Tsang 2000)."""

import functools
import math

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import kernel
from negfb_cli.kernels.random.bits import signed_unit, unit, word

LAYERS = 512
WIDTH, CORE, FLOOR, HEIGHT = range(4)  # A layer's core lies wholly under the density.


@kernel
def draw_ziggurat(
    state: np.uint64, out: Array, spare: Array, layers: Array, exponent: float
) -> None:
    for i in range(len(out)):
        out[i] = _draw(word(state, i), layers, exponent)


@kernel
def _draw(bits: np.uint64, layers: Array, exponent: float) -> float:
    """Nearly all draws end in a core. The rest need more bits, which the first ones seed."""
    seed, used = bits, 0
    while True:
        layer = np.int64(bits) & (LAYERS - 1)
        x = signed_unit(bits) * layers[layer, WIDTH]
        if abs(x) < layers[layer, CORE]:
            return float(x)
        height = unit(word(seed, used))
        if layer > 0:
            height = layers[layer, FLOOR] + height * layers[layer, HEIGHT]
            if height < math.exp(-(abs(x) ** exponent)):
                return float(x)
        else:
            # In t = |x|^a the tail is a gamma density's, which an exponential envelops.
            edge = layers[0, CORE] ** exponent
            slope = _tail_slope(edge, exponent)
            t = edge - math.log(unit(word(seed, used + 1))) / slope
            if height < (t / edge) ** (1 / exponent - 1) * math.exp((slope - 1) * (t - edge)):
                return math.copysign(t ** (1 / exponent), x)
        bits, used = word(seed, used + 2), used + 3


@kernel
def _tail_slope(edge: float, exponent: float) -> float:
    return 1.0 - max(0.0, 1 / exponent - 1) / edge


@functools.cache
def layers_of(exponent: float) -> Array:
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
