"""A symmetric matrix's eigenvalues at once, and its eigenvectors when they are asked for."""

from collections.abc import Callable

import numpy as np

from negfb_cli.base.arrays import Array

IN_STAGES_FROM = 2048  # rows; for fewer, SciPy takes longer to import than the vectors to find


def descending(symmetric: Array) -> tuple[Array, Callable[[], Array]]:
    if len(symmetric) >= IN_STAGES_FROM:
        return _in_stages(symmetric)
    values, vectors = np.linalg.eigh(symmetric)
    return values[::-1], lambda: vectors[:, ::-1]


def _in_stages(symmetric: Array) -> tuple[Array, Callable[[], Array]]:
    """The stages of `eigh`. The values need only the first, which takes under half of the time."""
    from scipy import linalg

    room, _ = linalg.lapack.dsytrd_lwork(len(symmetric), lower=True)
    reflections, *bands, scales, _ = linalg.lapack.dsytrd(symmetric.T, lower=True, lwork=int(room))

    def vectors() -> Array:
        _, turned = linalg.eigh_tridiagonal(*bands)
        own = reflections[1:, :-1], scales, turned[1:]
        turned[1:] = linalg.lapack.dormqr("L", "N", *own, lwork=2 * int(room))[0]
        return np.asarray(turned[:, ::-1])

    return linalg.eigvalsh_tridiagonal(*bands)[::-1], vectors
