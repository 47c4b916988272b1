"""The densities that ICA rules assume of a source: z(u) = -log prior, and its slope g(u)."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.settings import Number
from negfb_cli.kernels.marking import Fields, kernel

PriorName = (
    Literal["laplace", "quartic", "smooth-laplace", "soft-wall"]
    | Annotated[Number, Field(ge=0.5, le=20)]
)

LAPLACE, QUARTIC, POWER, SMOOTH_LAPLACE, SOFT_WALL = range(5)
SHARPNESS = 100.0  # of the smoothed Laplace prior's corner
WALL, STEEPNESS = math.sqrt(3), 5.0


class Prior(NamedTuple):
    """The constants of z = weight |u|^exponent, a density of unit variance, or of a variant."""

    form: int
    exponent: float
    weight: float

    @classmethod
    def named(cls, name: PriorName) -> "Prior":
        match name:
            case "laplace" | 1:
                form, exponent = LAPLACE, 1.0
            case "quartic" | 4:
                form, exponent = QUARTIC, 4.0
            case "smooth-laplace":
                form, exponent = SMOOTH_LAPLACE, 1.0
            case "soft-wall":
                return cls(SOFT_WALL, math.inf, 1.0)  # a uniform density is the limit
            case _:
                form, exponent = POWER, float(name)
        weight = (math.gamma(3 / exponent) / math.gamma(1 / exponent)) ** (exponent / 2)
        return cls(form, exponent, weight)

    @property
    def mean_energy(self) -> float:
        """<z> for a source that follows the prior."""
        return 1 / self.exponent

    @property
    def tails(self) -> int:
        """The sign of its excess kurtosis."""
        return int(np.sign(2 - self.exponent))


@kernel
def energy_and_score(u: Fields, p: Fields) -> tuple[Fields, Fields]:
    """z(u) and g(u), for a number in a kernel or an array outside. `p` has a Prior's fields."""
    if p.form == LAPLACE:
        return p.weight * np.abs(u), p.weight * np.sign(u)
    if p.form == QUARTIC:
        weighted_cube = (p.weight * u) * (u * u)
        return weighted_cube * u, 4 * weighted_cube
    if p.form == SMOOTH_LAPLACE:
        score = p.weight * np.tanh(SHARPNESS * u)
        return u * score, score
    if p.form == SOFT_WALL:
        above, below = STEEPNESS * (u - WALL), STEEPNESS * (-u - WALL)
        slope = STEEPNESS / 2 * (np.tanh(above / 2) - np.tanh(below / 2))
        return np.logaddexp(0.0, above) + np.logaddexp(0.0, below), slope
    energy = p.weight * np.abs(u) ** p.exponent
    return energy, p.exponent * energy / (u + (u == 0))


@kernel
def scores(u: Array, p: Fields, out: Array) -> float:
    """out = g(u). Returns the energy E, the sum of z(u)."""
    total = -0.0  # which, unlike 0.0, the compiler need not add
    for i in range(len(u)):
        energy, out[i] = energy_and_score(u[i], p)
        total += energy
    return total
