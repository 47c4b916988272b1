"""Linear algebra for a rule's step. Results go into `out`, which must not be an operand."""

import math

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import kernel


@kernel
def copy(vector: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = vector[i]


@kernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def matvec(A: Array, x: Array, out: Array) -> None:
    """out = A x"""
    for i in range(A.shape[0]):
        total = 0.0
        for j in range(A.shape[1]):
            total += A[i, j] * x[j]
        out[i] = total


@kernel
def vecmat(y: Array, A: Array, out: Array) -> None:
    """out = A^T y"""
    for j in range(A.shape[1]):
        out[j] = 0.0
    for i in range(A.shape[0]):
        weight = y[i]
        for j in range(A.shape[1]):
            out[j] += weight * A[i, j]


@kernel
def residual(x: Array, y: Array, A: Array, out: Array) -> None:
    """out = x - A^T y"""
    vecmat(y, A, out)
    for j in range(len(out)):
        out[j] = x[j] - out[j]


@kernel
def matmul(A: Array, B: Array, out: Array) -> None:
    """out = A B"""
    for i in range(A.shape[0]):
        vecmat(A[i], B, out[i])


@kernel
def identity_plus_gram(V: Array, out: Array) -> None:
    """out = I + V V^T, for `factor`: only the upper triangle can be relied on."""
    for i in range(V.shape[0]):
        matvec(V, V[i], out[i])
        out[i, i] += 1.0


@kernel
def factor(A: Array) -> None:
    """Prepare a symmetric A, in place, for `solve`. NaN unless it is positive definite."""
    size = A.shape[0]
    for k in range(size):
        reciprocal = 1.0 / A[k, k] if A[k, k] > 0 else math.nan
        for i in range(k + 1, size):
            multiple = A[k, i] * reciprocal
            A[i, k] = multiple
            for j in range(i, size):
                A[i, j] -= multiple * A[k, j]
        A[k, k] = reciprocal


@kernel
def solve(factored: Array, b: Array, out: Array) -> None:
    """out = A^-1 b, for an A that has been through `factor`."""
    size = factored.shape[0]
    for i in range(size):
        total = b[i]
        for k in range(i):
            total -= factored[i, k] * out[k]
        out[i] = total
    for back in range(size):
        i = size - 1 - back
        total = out[i]
        for j in range(i + 1, size):
            total -= factored[i, j] * out[j]
        out[i] = total * factored[i, i]


@kernel
def invert(A: Array, out: Array) -> None:
    """out = A^-1 for any square A, which is overwritten. Gauss-Jordan with row pivoting."""
    size = A.shape[0]
    for i in range(size):
        for j in range(size):
            out[i, j] = 1.0 if i == j else 0.0
    for k in range(size):
        _pivot(A, out, k)
        for i in range(size):
            if i != k:
                multiple = A[i, k]
                subtract_row(A, i, k, multiple)
                subtract_row(out, i, k, multiple)


@kernel
def subtract_row(A: Array, i: int, k: int, multiple: float) -> None:
    """A[i] -= multiple A[k]"""
    for j in range(A.shape[1]):
        A[i, j] -= multiple * A[k, j]


@kernel
def _pivot(A: Array, B: Array, k: int) -> None:
    """Bring the best row for column k up to row k, in both matrices, and make its pivot 1."""
    best = k
    for i in range(k + 1, A.shape[0]):
        if abs(A[i, k]) > abs(A[best, k]):
            best = i
    reciprocal = 1.0 / A[best, k]
    for j in range(A.shape[0]):
        A[best, j], A[k, j] = A[k, j], A[best, j] * reciprocal
        B[best, j], B[k, j] = B[k, j], B[best, j] * reciprocal
