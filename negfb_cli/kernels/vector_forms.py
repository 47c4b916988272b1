"""Faster forms of the busiest primitives, for matrices whose shape is compiled in.

LLVM vectorises the plain loops one row at a time. These keep several rows' sums in registers, and
are tested against the plain forms. Vectors are given as matrices of one row.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from negfb_cli.kernels import linear, plasticity
from negfb_cli.kernels.vector_code import Memory, Position, Total, Value, repeat, sums, tiles

LANES = 8
STRIP = 128  # columns whose values fit in registers
CACHED_VALUES = 2**14  # a larger matrix streams from a slower cache, best one row at a time
SCALAR = 4  # rows no longer than this are quicker without vectors

Span = tuple[Position, int]  # a start and a length


def matvec(A: Memory, x: Memory, out: Memory) -> None:
    for first, rows in tiles(A.builder, A.rows, LANES):
        _row_sums(A.part(first, 0, rows, A.columns), x, out.part(0, first, 1, rows))


def _row_sums(A: Memory, x: Memory, out: Memory) -> None:
    if A.columns <= SCALAR:
        for i, total in enumerate([_dot(A, i, x) for i in range(A.rows)]):
            out[0, i] = total
    else:
        out[0, 0] = _products(A, x)


def _dot(A: Memory, i: int, x: Memory) -> Value:
    return sum((A[i, j] * x[0, j] for j in range(1, A.columns)), A[i, 0] * x[0, 0])


def _products(A: Memory, x: Memory, columns: Iterable[Span] | None = None) -> Value:
    """A x, over all columns or some, for no more than LANES rows."""
    totals = [Total(A.builder, LANES) for _ in range(A.rows)]
    for j, width in columns or tiles(A.builder, A.columns, LANES, unrolled=4):
        values = x[0, j, width].padded(LANES)
        for i, total in enumerate(totals):
            total.add(A[i, j, width].padded(LANES) * values)
    return sums([total.value for total in totals])


def vecmat(y: Memory, A: Memory, out: Memory) -> None:
    for j, width in _strips(A):
        total = Total(A.builder, width)
        for i in repeat(A.builder, A.rows):
            total.add(y[0, i] * A[i, j, width])
        out[0, j] = total.value


def add_outer(
    target: Memory, W: Memory | None, eta: Value, post: Memory, pre: Memory, decay: Value | None
) -> None:
    for j, width in _strips(target):
        values = pre[0, j, width] * eta
        for i in repeat(target.builder, target.rows):
            kept = target[i, j, width]
            if decay is not None:
                kept = kept - (eta * decay) * (W or target)[i, j, width]
            target[i, j] = kept + post[0, i] * values


def subtract_row(A: Memory, i: Value, k: Value, multiple: Value) -> None:
    for j, width in _strips(A):
        A[i, j] = A[i, j, width] - multiple * A[k, j, width]


def _strips(A: Memory) -> Iterator[Span]:
    if A.columns <= SCALAR:
        yield from ((j, 1) for j in range(A.columns))
        return
    ragged = A.columns % LANES if A.columns > 4 * LANES else 0
    yield from tiles(A.builder, A.columns - ragged, STRIP, unrolled=1)
    if ragged:
        yield A.columns - ragged, ragged


def identity_plus_gram(V: Memory, out: Memory) -> None:
    """Only as much of the lower triangle is written as shares a block with the diagonal."""
    if V.columns <= SCALAR and V.rows <= LANES:
        for i in range(V.rows):
            for j in range(i, V.rows):
                product = _dot(V, j, V.part(i, 0, 1, V.columns))
                out[i, j] = out[j, i] = product + 1.0 if i == j else product
        return
    for first, rows in _blocks(V):
        for k in repeat(V.builder, first + rows, unrolled=0):
            block, row = V.part(first, 0, rows, V.columns), V.part(k, 0, 1, V.columns)
            out[k, first] = _products(block, row)
    for k in repeat(V.builder, V.rows):
        out[k, k] = out[k, k] + 1.0


def factor(A: Memory) -> None:
    """Block by block: the diagonal block in registers, then the rows beside and below it."""
    for first, count in _blocks(A):
        multiples, reciprocals = _factor_block(A.part(first, first, count, count))
        for j, width in _blocks_from(A, first + count):
            rows = [A[first + k, j, width] for k in range(count)]
            for k in range(count):
                A[first + k, j] = rows[k]
                for i in range(k + 1, count):
                    rows[i] = rows[i] - multiples[i, k] * rows[k]
        for top, height in _blocks_from(A, first + count):
            _eliminate(A, first, reciprocals, top, height)


def _factor_block(A: Memory) -> tuple[dict[tuple[int, int], Value], list[Value]]:
    upper = {(i, j): A[i, j] for i in range(A.rows) for j in range(i, A.rows)}
    multiples, reciprocals = {}, []
    for k in range(A.rows):
        A[k, k] = reciprocal = upper[k, k].reciprocal_if_positive()
        reciprocals.append(reciprocal)
        for i in range(k + 1, A.rows):
            A[k, i] = upper[k, i]
            A[i, k] = multiples[i, k] = upper[k, i] * reciprocal
            for j in range(i, A.rows):
                upper[i, j] = upper[i, j] - multiples[i, k] * upper[k, j]
    return multiples, reciprocals


def _eliminate(
    A: Memory, first: Position, reciprocals: list[Value], top: Position, height: int
) -> None:
    """Take the finished block of rows at `first` out of the block of rows at `top`."""
    multiples = A.part(top, first, height, len(reciprocals))
    for k, reciprocal in enumerate(reciprocals):
        for below in range(height):
            multiples[below, k] = A[first + k, top + below] * reciprocal
    for j, width in _blocks_from(A, top):
        finished = [A[first + k, j, width] for k in range(len(reciprocals))]
        for i in repeat(A.builder, height, unrolled=0):
            values = A[top + i, j, width]
            for k, row in enumerate(finished):
                values = values - multiples[i, k] * row
            A[top + i, j] = values


def solve(factored: Memory, b: Memory, out: Memory) -> None:
    for first, count in _blocks(factored):
        rows = factored.part(first, 0, count, factored.columns)
        values = _less_known(b, first, rows, out, _blocks_before(factored, first))
        for k in range(count):
            out[0, first + k] = values[k]
            for i in range(k + 1, count):
                values[i] = values[i] - rows[i, first + k] * values[k]
    for first, count in _blocks_backwards(factored):
        rows = factored.part(first, 0, count, factored.columns)
        values = _less_known(out, first, rows, out, _blocks_from(factored, first + count))
        for k in reversed(range(count)):
            out[0, first + k] = solution = values[k] * rows[k, first + k]
            for i in range(k):
                values[i] = values[i] - rows[i, first + k] * solution


def _less_known(
    b: Memory, first: Position, rows: Memory, known: Memory, columns: Iterable[Span]
) -> list[Value]:
    """Each of b[first:] - rows known, over these columns."""
    products = _products(rows, known, columns)
    return [b[0, first + i] - products[i] for i in range(rows.rows)]


# Rows are cut into blocks of LANES. The one that may be short comes first, so that all the others
# can share their code.


def _lead(A: Memory) -> int:
    return A.rows % LANES or LANES


def _blocks(A: Memory) -> Iterator[Span]:
    yield 0, _lead(A)
    yield from _blocks_from(A, _lead(A))


def _blocks_from(A: Memory, start: Position) -> Iterator[Span]:
    for block in repeat(A.builder, (A.rows - start) // LANES, unrolled=1):
        yield start + block * LANES, LANES


def _blocks_before(A: Memory, end: Position) -> Iterator[Span]:
    if end != 0:
        yield 0, _lead(A)
        for block in repeat(A.builder, (end - _lead(A)) // LANES, unrolled=1):
            yield _lead(A) + block * LANES, LANES


def _blocks_backwards(A: Memory) -> Iterator[Span]:
    for first, count in _blocks_from(A, _lead(A)):
        yield A.rows + _lead(A) - LANES - first, count
    yield 0, _lead(A)


# Each primitive's vector form, and the most values that a matrix may have for it to be quicker.
VECTOR_FORMS: dict[Callable[..., None], tuple[Callable[..., None], float]] = {
    linear.matvec: (matvec, CACHED_VALUES),
    linear.vecmat: (vecmat, math.inf),
    plasticity.add_outer: (add_outer, CACHED_VALUES),
    linear.identity_plus_gram: (identity_plus_gram, math.inf),
    linear.subtract_row: (subtract_row, math.inf),
    linear.factor: (factor, math.inf),
    linear.solve: (solve, math.inf),
}
