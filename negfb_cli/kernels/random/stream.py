"""Streams of random numbers, of which any stretch can be drawn alone.

That is why a checkpoint holds no generator state, and block lengths never change the data.
"""

import functools
import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array, aligned_empty
from negfb_cli.kernels.native import Native
from negfb_cli.kernels.random import formulas, ziggurat
from negfb_cli.kernels.random.bits import GOLDEN

CHUNK = 512  # numbers are always made this many at a time, from a multiple of it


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
        return self._table(formulas.draw_uniform, start, count, np.ones(width))

    def signed_uniform(self, start: int, count: int, bounds: Array) -> Array:
        return self._table(formulas.draw_signed_uniform, start, count, bounds)

    def normal(self, start: int, count: int, width: int = 1) -> Array:
        return self.generalized_gaussian(start, count, np.ones(width), 2.0)

    def generalized_gaussian(
        self, start: int, count: int, deviations: Array, exponent: float
    ) -> Array:
        """Rows of a table whose columns have these standard deviations."""
        scales = deviations / natural_deviation(exponent)
        if exponent in _FORMULAS:
            return self._table(_FORMULAS[exponent], start, count, scales)
        shape = ziggurat.layers_of(exponent), float(exponent)
        return self._table(ziggurat.draw_ziggurat, start, count, scales, *shape)

    def _table(
        self, draw: Callable[..., None], start: int, count: int, scales: Array, *shape: object
    ) -> Array:
        width = len(scales)
        if not count * width:
            return np.empty((count, width))
        skipped = start * width % CHUNK
        first = start * width - skipped
        drawn = -(-(skipped + count * width) // CHUNK) * CHUNK
        memory = aligned_empty(drawn + 2 * CHUNK + width)
        _filler(draw)(self.key, first, np.ascontiguousarray(scales, float), memory, *shape)
        return memory[skipped : skipped + count * width].reshape(count, width)


@functools.cache
def natural_deviation(exponent: float) -> float:
    """The standard deviation of the density exp(-|x|^exponent)."""
    return math.exp((math.lgamma(3 / exponent) - math.lgamma(1 / exponent)) / 2)


_FORMULAS = {1.0: formulas.draw_laplace, 2.0: formulas.draw_normal}


@functools.cache
def _filler(draw: Callable[..., None]) -> Native:
    def fill(key: int, first: int, scales: Array, memory: Array, *shape: Any) -> None:
        """Two chunks and a row at the end of `memory` are room to work in."""
        drawn = len(memory) - 2 * CHUNK - len(scales)
        spare, cycle = memory[drawn:], memory[drawn + CHUNK :]
        for i in range(len(cycle)):
            cycle[i] = scales[i] if i < len(scales) else cycle[i - len(scales)]
        for at in range(0, drawn, CHUNK):
            position, chunk = first + at, memory[at : at + CHUNK]
            draw(np.uint64(key) + np.uint64(position) * GOLDEN, chunk, spare, *shape)
            own = cycle[position % len(scales) :]
            for i in range(CHUNK):
                chunk[i] *= own[i]

    return Native(fill, draw.__name__)
