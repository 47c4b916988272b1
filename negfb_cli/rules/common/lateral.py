"""Outputs that inhibit each other directly: (Q + shift I) y = drive, for a symmetric Q."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import factor
from negfb_cli.kernels.marking import kernel


@kernel
def factor_lateral(Q: Array, shift: float, out: Array) -> None:
    """Prepare `out` for `solve`. A start or weight noise may be asymmetric; that part is unused."""
    for i in range(Q.shape[0]):
        for j in range(Q.shape[0]):
            out[i, j] = 0.5 * (Q[i, j] + Q[j, i])
        out[i, i] += shift
    factor(out)


def lateral_matrix(Q: Array, shift: float) -> Array:
    """The matrix that `factor_lateral` factors, for a stack of Q."""
    return np.asarray((Q + Q.mT) / 2 + shift * np.eye(Q.shape[-1]))
