"""Settling of the activities by iteration (Plumbley 1996, eq. 2), and when it converges.

    z <- eta_z V^T y + (1 - eta_z) z
    y <- eta_y (drive - V z) + (1 - eta_y) y

Both start at zero for every sample. Each singular value of V gives a system of two variables, and
the largest, whose square is the loop's `gain`, is the first to become unstable.
"""

import math
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import dot, vecmat
from negfb_cli.kernels.marking import Fields, kernel


class Iteration(NamedTuple):
    sequential: bool  # whether y meets the new z or the old
    eta_y: float
    eta_z: float

    def largest_gain(self) -> float:
        """The iteration converges if and only if the gain is below this."""
        if self.sequential:
            return (2 / self.eta_y - 1) * (2 / self.eta_z - 1)
        return 1 / self.eta_y + 1 / self.eta_z - 1

    def contraction(self, gain: float) -> float:
        """The factor by which one iteration shrinks the slowest error, at gains up to this."""
        keep_y, keep_z, loop = 1 - self.eta_y, 1 - self.eta_z, self.eta_y * self.eta_z * gain
        trace, determinant = keep_y + keep_z, keep_y * keep_z
        polynomial = (
            (loop - trace, determinant) if self.sequential else (-trace, determinant + loop)
        )
        return float(max(keep_y, keep_z, *np.abs(np.roots([1, *polynomial]))))

    def response(self, V: Array, drive: Array, iterations: int) -> Array:
        """The maps to y that `iterate` realises, for a stack of V and of maps to the drive."""
        y, z = np.zeros_like(drive), V.mT @ np.zeros_like(drive)
        for _ in range(iterations):
            old, z = z, z + self.eta_z * (V.mT @ y - z)
            y = y + self.eta_y * (drive - V @ (z if self.sequential else old) - y)
        return y

    def shortfall(self, gains: Array, iterations: int) -> float:
        """The largest relative error left in y, over loops with these gains."""
        V = np.sqrt(gains)[:, None, None]
        return float(np.abs(self.response(V, np.ones_like(V), iterations) * (1 + V**2) - 1).max())


def fastest_eta(sequential: bool, gain: float) -> float:
    """The best value for both update factors."""
    return 2 / (1 + math.sqrt(1 + gain)) if sequential else 1 / (1 + gain)


@kernel
def iterate(net: Fields, drive: Array, p: Fields) -> None:
    y, z, excitation = net.y, net.z, net.excitation
    for i in range(len(y)):
        y[i] = 0.0
    for k in range(len(z)):
        z[k] = 0.0
    for _ in range(int(p.iterations)):
        vecmat(y, net.V, excitation)
        if p.sequential:
            _approach(z, excitation, p.eta_z)
        for i in range(len(y)):
            y[i] += p.eta_y * (drive[i] - dot(net.V[i], z) - y[i])
        if not p.sequential:
            _approach(z, excitation, p.eta_z)


@kernel
def _approach(z: Array, target: Array, eta: float) -> None:
    for k in range(len(z)):
        z[k] += eta * (target[k] - z[k])
