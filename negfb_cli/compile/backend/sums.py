"""Sums and maxima along rows, of which a matrix times a vector is one; and ranks."""

import math
from collections.abc import Callable

from negfb_cli.compile.backend import elementary
from negfb_cli.compile.backend.entries import At
from negfb_cli.compile.backend.registers import Cell, Code, Position, Span, Value, pieces
from negfb_cli.compile.backend.storage import Array

ROWS = 8  # summed together, so that their additions overlap
LONG = 128  # a few rows of this length get more partial sums, for the same reason

Join = Callable[[Value, Value], Value]
Accumulate = Callable[[Value, At], Value]  # adds a register of entries to a total


def along_rows(
    out: Array,
    columns: int,
    accumulate: Accumulate,
    largest: bool = False,
    skipped: Position = 0,
    together: int = ROWS,
) -> None:
    """`skipped` columns, a multiple of 8, are left out at the start of each row."""
    code, join = out.code, elementary.maximum if largest else Value.__add__
    width, partials = code.width(columns), code.partial_sums(columns)
    partials *= {1: 4, 2: 2}.get(out.columns, 1) if columns >= LONG else 1
    start = code.constant(-math.inf).spread(width * code.lanes) if largest else code.zeros(width)
    for first, count in code.tiles(out.columns, together):
        rows = [
            [Cell(start) for _ in range(0, min(columns, partials), width)] for _ in range(count)
        ]
        for left, length in code.tiles(columns, partials, unrolled=4, skipped=skipped):
            for k, (j, live) in enumerate(pieces(left, length, width)):
                for i, row in enumerate(rows):
                    total = row[k].get()
                    added = accumulate(total, At(first + i, j, live))
                    row[k].set(_masked(added, total, live, width))
        totals = [_in_pairs([cell.get() for cell in row], join) for row in rows]
        for k in range(0, count, out.width):
            out.put(0, first + k, _across(code, totals[k : k + out.width], out.width, join))


def _masked(new: Value, old: Value, live: int, width: int) -> Value:
    return new if live == width else new.code.counting(0, width).compare("<", live).select(new, old)


def _in_pairs(values: list[Value], join: Join) -> Value:
    """Neighbours are joined, and then their results, as `_across` does within a register."""
    while len(values) > 1:
        joined = [join(a, b) for a, b in zip(values[::2], values[1::2], strict=False)]
        values = joined + values[2 * len(joined) :]
    return values[0]


def _across(code: Code, totals: list[Value], width: int, join: Join) -> Value:
    """One register with the result of each of these. Taking two at a time saves shuffles."""
    length = len(totals[0])
    if length == code.lanes:
        return code.packed(totals, width)
    even, odd = range(0, 2 * length, 2), range(1, 2 * length, 2)
    for _ in range(length.bit_length() - 1):
        pairs = zip(totals[::2], [*totals[1::2], None], strict=False)
        totals = [join(a.picked(even, b), a.picked(odd, b)) for a, b in pairs]
    return totals[0].picked(range(width))


def matvec(A: Array, x: Array, out: Array) -> None:
    def accumulate(total: Value, at: At) -> Value:
        return A.code.multiply_add(A.register(*at), x.register(0, at.j, at.live), total)

    along_rows(out, A.columns, accumulate)


def changing_matvec(
    A: Array, x: Array, out: Array, changed: Callable[[At], Value], after: bool
) -> None:
    """Gives A its `changed` entries. `out` becomes A x, from before or `after` that."""

    def accumulate(total: Value, at: At) -> Value:
        old, new = A.register(*at), changed(at)
        A.put(at.i, at.j, new)
        return A.code.multiply_add(new if after else old, x.register(0, at.j, at.live), total)

    # Each row holds a register for its change too, so fewer fit than in a plain product.
    along_rows(out, A.columns, accumulate, together=A.code.register if A.code.lanes == 1 else 1)


def rank(v: Array, out: Array) -> None:
    """Counts the entries that are larger, or equal and earlier."""
    for start, length in v.code.tiles(v.columns, 4 * v.width):
        places = pieces(start, length, v.width)
        counts = [Cell(v.code.constant(0).spread(v.width * v.code.lanes)) for _ in places]
        stretches = (
            (0, start, ">="),
            (start, length, None),
            (start + length, v.columns - length - start, ">"),
        )
        for first, count, relation in stretches:
            for k in v.code.repeat(count, unrolled=0):
                for place, cell in zip(places, counts, strict=True):
                    cell.set(cell.get() + _beats(v, first + k, place, relation).select(1, 0))
        for (j, _), cell in zip(places, counts, strict=True):
            out.put(0, j, cell.get())


def _beats(v: Array, k: Position, place: Span, relation: str | None) -> Value:
    """Without a `relation`, entry k may lie before some of these entries and after others."""
    if relation:
        return v[0, k].compare(relation, v.register(0, *place))
    earlier = v.code.counting(place[0], v.width).compare(">", k)
    return earlier.select(_beats(v, k, place, ">="), _beats(v, k, place, ">"))
