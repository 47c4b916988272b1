"""A small language for writing LLVM's vector instructions as Python arithmetic.

Running a function written in it emits the instructions, so Python's own loops and conditions
happen at compile time. Vectors have any length: LLVM cuts them to the CPU's registers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from llvmlite import ir
from numba.core import cgutils

DOUBLE, LANE = ir.DoubleType(), ir.IntType(32)
FLAGS = ("contract", "reassoc", "nsz")
UNROLLED = 8


@dataclass(frozen=True)
class Value:
    """A position, a number or a vector. A number meets a vector in every lane."""

    builder: Any
    llvm: Any

    def __len__(self) -> int:
        return int(getattr(self.llvm.type, "count", 1))

    def __getitem__(self, lane: int) -> "Value":
        if len(self) == 1:
            return self
        return replace(self, llvm=self.builder.extract_element(self.llvm, LANE(lane)))

    def __add__(self, other: "Value | float") -> "Value":
        return self._with("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._with("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._with("mul", other)

    def __rsub__(self, other: int) -> "Value":
        return self * -1 + other

    def __floordiv__(self, other: int) -> "Value":
        return self._with("sdiv", other)

    __radd__, __rmul__ = __add__, __mul__

    def reciprocal_if_positive(self) -> "Value":
        positive = self.builder.fcmp_ordered(">", self.llvm, DOUBLE(0))
        reciprocal = self.builder.fdiv(DOUBLE(1), self.llvm)
        return replace(self, llvm=self.builder.select(positive, reciprocal, DOUBLE(float("nan"))))

    def lanes(self, picks: Sequence[int], other: "Value | None" = None) -> "Value":
        """Lanes picked from this vector followed by another as long, by default of zeros."""
        first = self._as_vector()
        second = first.type(None) if other is None else other._as_vector()
        mask = ir.VectorType(LANE, len(picks))(list(picks))
        picked = self.builder.shuffle_vector(first, second, mask)
        if len(picks) == 1:
            picked = self.builder.extract_element(picked, LANE(0))
        return replace(self, llvm=picked)

    def padded(self, length: int) -> "Value":
        return self.lanes([min(lane, len(self)) for lane in range(length)])

    def _as_vector(self) -> Any:
        if len(self) > 1:
            return self.llvm
        return self.builder.insert_element(ir.VectorType(DOUBLE, 1)(None), self.llvm, LANE(0))

    @property
    def _is_position(self) -> bool:
        return isinstance(self.llvm.type, ir.IntType)

    def _spread(self, length: int) -> Any:
        """As doubles in this many lanes."""
        if self._is_position:
            return replace(self, llvm=self.builder.sitofp(self.llvm, DOUBLE))._spread(length)
        return self.llvm if len(self) == length else self.lanes([0] * length).llvm

    def _with(self, operation: str, other: "Value | float") -> "Value":
        if not isinstance(other, Value):
            other = replace(self, llvm=(self.llvm.type if self._is_position else DOUBLE)(other))
        if self._is_position and other._is_position:
            return replace(self, llvm=getattr(self.builder, operation)(self.llvm, other.llvm))
        a, b = (each._spread(max(len(self), len(other))) for each in (self, other))
        return replace(self, llvm=getattr(self.builder, f"f{operation}")(a, b, flags=FLAGS))


Position = Value | int


@dataclass(frozen=True)
class Memory:
    """Doubles in rows. `a[i, j]` is a number, and `a[i, j, n]` the n from there as a vector."""

    builder: Any
    pointer: Any
    rows: int
    columns: int
    stride: int

    def part(self, i: Position, j: Position, rows: int, columns: int) -> "Memory":
        return replace(self, pointer=self._address(i, j, 1), rows=rows, columns=columns)

    def __getitem__(self, at: tuple[Position, Position] | tuple[Position, Position, int]) -> Value:
        length = at[2] if len(at) == 3 else 1
        return Value(self.builder, self.builder.load(self._address(*at[:2], length), align=8))

    def __setitem__(self, at: tuple[Position, Position], value: Value) -> None:
        self.builder.store(value.llvm, self._address(*at, len(value)), align=8)

    def _address(self, i: Position, j: Position, length: int) -> Any:
        pointer = self.builder.gep(self.pointer, [_llvm(i * self.stride + j)], inbounds=True)
        return self.builder.bitcast(pointer, _type(length).as_pointer())


class Total:
    """A vector that is added to in a loop."""

    def __init__(self, builder: Any, length: int) -> None:
        self.builder, self.slot = builder, cgutils.alloca_once(builder, _type(length))
        builder.store(_type(length)(None), self.slot)

    @property
    def value(self) -> Value:
        return Value(self.builder, self.builder.load(self.slot))

    def add(self, term: Value) -> None:
        self.builder.store((self.value + term).llvm, self.slot)


def repeat(builder: Any, count: Position, unrolled: int = UNROLLED) -> Iterator[Position]:
    """As `range`: unrolled if short, else a loop in the emitted code."""
    if isinstance(count, int) and count <= unrolled:
        yield from range(count)
        return
    with cgutils.for_range(builder, _llvm(count)) as loop:
        yield Value(builder, loop.index)


def tiles(builder: Any, count: int, size: int, unrolled: int = 2) -> Iterator[tuple[Position, int]]:
    """The start and length of each piece of `count` cut into pieces of `size`."""
    for tile in repeat(builder, count // size, unrolled):
        yield tile * size, size
    if count % size:
        yield count - count % size, count % size


def sums(vectors: list[Value]) -> Value:
    """One vector holding the sum of each of these, whose length is a power of two.

    Adding neighbouring lanes of two vectors at a time takes far fewer shuffles than one by one.
    """
    count, length = len(vectors), len(vectors[0])
    for _ in range(length.bit_length() - 1):
        pairs = zip(vectors[::2], [*vectors[1::2], None], strict=False)
        even, odd = range(0, 2 * length, 2), range(1, 2 * length, 2)
        vectors = [a.lanes(even, b) + a.lanes(odd, b) for a, b in pairs]
    (total,) = vectors
    return total.lanes(range(count))


def _llvm(position: Position) -> Any:
    return position.llvm if isinstance(position, Value) else cgutils.intp_t(position)


def _type(length: int) -> Any:
    return DOUBLE if length == 1 else ir.VectorType(DOUBLE, length)
