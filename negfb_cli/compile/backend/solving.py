"""Solving linear equations: by L D L^T for positive definite matrices, and by inverting others.

The factors of an n x n matrix are n + 2 rows: L^T above its diagonal, then D, and then 1 / D.
Rows are taken in blocks, of which the part on the diagonal is worked on in single numbers.
"""

import math
from collections.abc import Iterator
from itertools import chain

from negfb_cli.compile.backend import elementary
from negfb_cli.compile.backend.entries import At, Entries, registers_of
from negfb_cli.compile.backend.registers import INTEGER, Cell, Position, Span, Value, pieces
from negfb_cli.compile.backend.storage import Array, Storage
from negfb_cli.compile.backend.sums import along_rows

BLOCK = 8
STRIP = 16  # columns of an inverse that are worked on together


def factor(A: Entries, out: Array) -> None:
    """Only the blocks on and above A's diagonal are read. NaN unless it is positive definite."""
    code, size = out.code, out.columns
    for first, count in code.tiles(size, BLOCK):
        for j, live in pieces(first, count, out.width):
            for k, row in enumerate(_less_earlier_blocks(A, out, first, count, j, live)):
                out.put(first + k, j, row)
        _factor_block(out, first, count)
        for j, live in _registers_after(out, first, count):
            rows = _less_earlier_blocks(A, out, first, count, j, live)
            for k in range(count):
                out.put(first + k, j, rows[k] * out[size + 1, first + k])
                for i in range(k + 1, count):
                    rows[i] = code.multiply_add(out[first + k, first + i], -rows[k], rows[i])


def _less_earlier_blocks(
    A: Entries, out: Array, first: Position, count: int, j: Position, live: int
) -> list[Value]:
    code = out.code
    whole = out.width * code.lanes
    cells = [Cell(A.at(At(first + k, j, live)).spread(whole)) for k in range(count)]
    for earlier in code.repeat(first, unrolled=0):
        # The minus signs go on whole registers, so that single numbers can be spread as they load.
        row = -out.register(earlier, j, live) * out[out.columns, earlier]
        for k, cell in enumerate(cells):
            cell.set(code.multiply_add(out[earlier, first + k], row, cell.get()))
    return [cell.get() for cell in cells]


def _factor_block(out: Array, first: Position, count: int) -> None:
    upper = {(i, j): out[first + i, first + j] for i in range(count) for j in range(i, count)}
    for k in range(count):
        pivot = upper[k, k]
        reciprocal = pivot.compare(">", 0).select(1 / pivot, math.nan)
        out[out.columns, first + k], out[out.columns + 1, first + k] = pivot, reciprocal
        for i in range(k + 1, count):
            out[first + k, first + i] = multiple = upper[k, i] * reciprocal
            for j in range(i, count):
                upper[i, j] = out.code.multiply_add(-multiple, upper[k, j], upper[i, j])


def _registers_after(row: Array, first: Position, count: int) -> Iterator[Span]:
    """Those to the right of a block."""
    if count == BLOCK:
        yield from row.code.tiles(row.columns, row.width, skipped=first + BLOCK)


def substitute(factors: Array, b: Array, out: Array, storage: Storage) -> None:
    """Each row of `out` becomes the solution for that row of b."""
    rest, known = storage.new((b.columns,)), storage.new((BLOCK,))
    for i in out.code.repeat(b.rows, unrolled=1):
        for _, j, live in registers_of(out.code, (b.columns,)):
            rest.put(0, j, b.register(i, j, live))
        _forward(factors, rest)
        _backward(factors, rest, known)
        for _, j, live in registers_of(out.code, (b.columns,)):
            out.put(i, j, rest.register(0, j, live))


def _forward(factors: Array, rest: Array) -> None:
    code = rest.code
    for first, count in code.tiles(rest.columns, BLOCK):
        values = [rest[0, first + k] for k in range(count)]
        for k in range(count):
            for i in range(k + 1, count):
                values[i] = code.multiply_add(-factors[first + k, first + i], values[k], values[i])
        for j, live in _registers_after(rest, first, count):
            later = rest.register(0, j, live)
            for k in range(count):
                later = code.multiply_add(-values[k], factors.register(first + k, j, live), later)
            rest.put(0, j, later)
        _put_block(
            rest, first, [values[k] * factors[rest.columns + 1, first + k] for k in range(count)]
        )


def _backward(factors: Array, rest: Array, known: Array) -> None:
    code, size = rest.code, rest.columns
    whole = size - size % BLOCK
    spans: Iterator[Span] = (
        (whole - BLOCK - k * BLOCK, BLOCK) for k in code.repeat(size // BLOCK, 1)
    )
    for first, count in chain([(whole, size - whole)] * (whole < size), spans):
        values = [rest[0, first + k] for k in range(count)]
        if count == BLOCK and size > BLOCK:
            _later_products(factors, rest, first, known)
            values = [value - known[0, k] for k, value in enumerate(values)]
        for k in reversed(range(count)):
            for i in range(k):
                values[i] = code.multiply_add(-factors[first + i, first + k], values[k], values[i])
        _put_block(rest, first, values)


def _later_products(factors: Array, solution: Array, first: Position, out: Array) -> None:
    """For each row of a block, its product with the part of the solution that follows it."""
    code, size = out.code, solution.columns

    def accumulate(total: Value, at: At) -> Value:
        entries = factors.register(first + at.i, at.j, at.live)
        return code.multiply_add(entries, solution.register(0, at.j, at.live), total)

    along_rows(out, size, accumulate, skipped=first + BLOCK)


def _put_block(vector: Array, first: Position, values: list[Value]) -> None:
    """As whole registers, which can then be read back without delay."""
    for k in range(0, len(values), vector.width):
        vector.put(0, first + k, vector.code.packed(values[k : k + vector.width], vector.width))


def invert(A: Entries, out: Array, storage: Storage) -> None:
    """Gauss-Jordan elimination with row pivoting, on A and the identity side by side."""
    code, size = out.code, out.columns
    work, multiples = storage.new((size, size)), storage.new((size,))
    for at in registers_of(code, (size, size)):
        work.put(at.i, at.j, A.at(at))
        out.put(at.i, at.j, code.counting(at.j, out.width).compare("==", at.i).select(1, 0))
    for k in code.repeat(size, unrolled=4):
        _choose_pivot(work, out, k)
        _scale_row([work, out], k, 1 / work[k, k])
        for i in code.repeat(size, unrolled=4):
            multiples[0, i] = code.constant(i, INTEGER).compare("!=", k).select(-work[i, k], 0)
        # The columns before k are not read again.
        _add_row_to_all(work, k, multiples, skipped=k // STRIP * STRIP)
        _add_row_to_all(out, k, multiples, skipped=0)


def _add_row_to_all(A: Array, k: Position, multiples: Array, skipped: Position) -> None:
    code = A.code
    for start, length in code.tiles(A.columns, STRIP, skipped=skipped):
        strip = [(j, live, A.register(k, j, live)) for j, live in pieces(start, length, A.width)]
        for i in code.repeat(A.rows, unrolled=4):
            multiple = multiples[0, i]
            for j, live, pivot in strip:
                A.put(i, j, code.multiply_add(multiple, pivot, A.register(i, j, live)))


def _choose_pivot(work: Array, out: Array, k: Position) -> None:
    """Row k is swapped with the best later row, which can differ from lane to lane."""
    code, largest = out.code, Cell(elementary.absolute(work[k, k]))
    for below in code.repeat(out.columns - 1 - k, unrolled=4):
        size = elementary.absolute(work[k + 1 + below, k])
        largest.set(size.compare(">", largest.get()).select(size, largest.get()))
    for below in code.repeat(out.columns - 1 - k, unrolled=4):
        i = k + 1 + below
        size = elementary.absolute(work[i, k])
        size = size.compare("==", largest.get()).select(size, 0)
        better = size.compare(">", elementary.absolute(work[k, k]))
        with code.when(better):
            for each in work, out:
                for _, j, live in registers_of(code, (out.columns,)):
                    a, b = each.register(k, j, live), each.register(i, j, live)
                    each.put(k, j, better.select(b, a))
                    each.put(i, j, better.select(a, b))


def _scale_row(matrices: list[Array], k: Position, scale: Value) -> None:
    for each in matrices:
        for _, j, live in registers_of(each.code, (each.columns,)):
            each.put(k, j, each.register(k, j, live) * scale)
