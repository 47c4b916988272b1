"""The matrix that mixes sources into channels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from negfb_cli.base import limits
from negfb_cli.base.arrays import Array, orthonormal
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count, Index, Number, Settings
from negfb_cli.inputs.matrix import Matrix, read_matrix
from negfb_cli.kernels.random.stream import Stream


class RandomMixing(Settings):
    kind: Literal["orthogonal", "gaussian"] = Field(
        description="Orthonormal columns, or normal entries of variance 1 / channels"
    )
    channels: Annotated[Count, Field(le=limits.CHANNELS)] | None = Field(
        None, description="The number of channels. Default: one per source"
    )
    condition: Annotated[Number, Field(ge=1)] | None = Field(
        None,
        description="The condition number. Singular values fall geometrically, with an RMS of 1",
    )
    draw: Index = Field(0, description="Which of the seed's random matrices to take")

    def matrix(self, sources: int, seed: int) -> Array:
        channels = self.channels or sources
        rng = Stream((seed, "mixing", self.draw)).generator()
        if self.condition is not None:
            columns = max(channels, sources)
            singular = _falling(channels, self.condition)
            left, right = orthonormal(rng, channels, channels), orthonormal(rng, channels, columns)
            return np.asarray(left * singular @ right)[:, :sources]
        if self.kind == "orthogonal":
            return orthonormal(rng, channels, sources)
        return rng.standard_normal((sources, channels)).T / math.sqrt(channels)


def _falling(count: int, condition: float) -> Array:
    singular = np.geomspace(1, 1 / condition, count)
    return singular / math.sqrt(np.mean(singular**2))


class Rotation(Settings):
    kind: Literal["rotation"]
    degrees: Number = Field(description="The angle by which two sources are turned, anticlockwise")

    def matrix(self, sources: int) -> Array:
        if sources != 2:
            raise Refusal(f"a rotation mixes 2 sources, not {sources}; use kind: orthogonal")
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        return np.array([[cos, -sin], [sin, cos]])


Mixing = Annotated[RandomMixing | Rotation, Field(discriminator="kind")] | Matrix


@dataclass(frozen=True, eq=False)
class Mixer:
    """A large random matrix takes long to make, so it is made only if it is needed."""

    channels: int
    make: Callable[[], Array]
    is_rotation: bool = False
    singular_values: Array | None = None  # one for each channel, if they are known beforehand

    @classmethod
    def of(cls, matrix: Array) -> "Mixer":
        return cls(len(matrix), lambda: matrix)

    @cached_property
    def matrix(self) -> Array:
        return self.make()


def mixer_of(mixing: Mixing, sources: int, seed: int) -> Mixer:
    if isinstance(mixing, Rotation):
        return Mixer.of(mixing.matrix(sources))
    if isinstance(mixing, RandomMixing):
        channels = mixing.channels or sources
        turns = (mixing.kind, mixing.condition, channels) == ("orthogonal", None, sources)
        condition = mixing.condition if channels <= sources else None
        singular = None if condition is None else _falling(channels, condition)
        return Mixer(channels, lambda: mixing.matrix(sources, seed), turns, singular)
    matrix = read_matrix(mixing)
    if matrix.shape[1] != sources:
        raise Refusal(
            f"the matrix has {matrix.shape[1]} columns for {sources} sources; "
            "it needs a row for each channel and a column for each source"
        )
    return Mixer.of(matrix)
