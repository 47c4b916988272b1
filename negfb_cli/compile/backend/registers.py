"""LLVM's instructions as Python arithmetic. Python's own loops and conditions run at compile time.

A register holds several neighbouring entries of one run's array or, where runs are stepped side
by side in `lanes`, the same entry of several runs.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from negfb_cli.kernels.machine_code import fuses_multiply_add

DOUBLE, INTEGER, LANE, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.IntType(1)
LONGEST_SCALAR_AXIS = 4  # shorter rows are quicker without vectors
UNROLLED = 8


def vector_of(kind: Any, count: int) -> Any:
    return kind if count == 1 else ir.VectorType(kind, count)


@dataclass(frozen=True, eq=False)
class Value:
    """Numbers, whole numbers or truth values in a register. A single one meets all of another."""

    code: "Code"
    llvm: Any

    def __len__(self) -> int:
        return int(getattr(self.llvm.type, "count", 1))

    @property
    def kind(self) -> Any:
        return getattr(self.llvm.type, "element", self.llvm.type)

    def __add__(self, other: "Operand") -> "Value":
        return self.combined("add", other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.combined("sub", other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.combined("mul", other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.combined("div", other)

    def __floordiv__(self, other: "Position") -> "Value":
        return self.combined("sdiv", other)

    def __rsub__(self, other: float) -> "Value":
        return self.code.constant(other, self.kind) - self

    def __rtruediv__(self, other: float) -> "Value":
        return self.code.constant(other) / self

    def __neg__(self) -> "Value":
        return Value(self.code, self.code.builder.fneg(self.llvm))

    __radd__, __rmul__ = __add__, __mul__

    def combined(self, instruction: str, other: "Operand") -> "Value":
        name = "f" * (self.kind == DOUBLE) + instruction
        return Value(self.code, getattr(self.code.builder, name)(*self.code.matched(self, other)))

    def compare(self, relation: str, other: "Operand") -> "Value":
        """As in NumPy, only != holds of NaN."""
        builder = self.code.builder
        of_numbers = builder.fcmp_unordered if relation == "!=" else builder.fcmp_ordered
        compare = of_numbers if self.kind == DOUBLE else builder.icmp_signed
        return Value(self.code, compare(relation, *self.code.matched(self, other)))

    def select(self, if_true: "Operand", if_false: "Operand") -> "Value":
        chosen = if_true if isinstance(if_true, Value) else self.code.constant(if_true)
        count = max(len(each) for each in (self, chosen, if_false) if isinstance(each, Value))
        choices = self.code.matched(chosen.spread(count), if_false)
        return Value(self.code, self.code.builder.select(self.spread(count).llvm, *choices))

    def converted(self, instruction: str, kind: Any) -> "Value":
        convert = getattr(self.code.builder, instruction)
        return Value(self.code, convert(self.llvm, vector_of(kind, len(self))))

    def any(self) -> Any:
        bits = self.code.builder.bitcast(self.llvm, ir.IntType(len(self)))
        return self.code.builder.icmp_unsigned("!=", bits, bits.type(0))

    def __getitem__(self, at: int) -> "Value":
        if len(self) == 1:
            return self
        return Value(self.code, self.code.builder.extract_element(self.llvm, LANE(at)))

    def picked(self, picks: Sequence[int], other: "Value | None" = None) -> "Value":
        """Entries of this register followed by another as long, by default of zeros."""
        builder, first = self.code.builder, self.llvm
        if len(self) == 1:
            first = builder.insert_element(ir.VectorType(self.kind, 1)(None), first, LANE(0))
        second = first.type(None) if other is None else other.llvm
        picked = builder.shuffle_vector(first, second, ir.VectorType(LANE, len(picks))(list(picks)))
        return Value(self.code, picked if picks[1:] else builder.extract_element(picked, LANE(0)))

    def spread(self, count: int) -> "Value":
        return self if len(self) == count else self.picked([0] * count)


Operand = Value | float
Position = Value | int
Span = tuple[Position, int]  # a start and a length


class Cell:
    """A register that is changed in a loop."""

    def __init__(self, first: Value) -> None:
        self.code, self.slot = first.code, first.code.allocate(first.llvm.type)
        self.count = len(first)
        self.set(first)

    def get(self) -> Value:
        return Value(self.code, self.code.builder.load(self.slot))

    def set(self, value: Value) -> None:
        self.code.builder.store(value.spread(self.count).llvm, self.slot)


class Code:
    """A function that is being written."""

    def __init__(self, function: Any, register: int, lanes: int) -> None:
        self.function, self.register, self.lanes = function, register, lanes
        self.entry = ir.IRBuilder(function.append_basic_block())
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.entry.position_before(self.entry.branch(self.builder.block))

    def partial_sums(self, length: int) -> int:
        """How many interleaved sums one along an axis is made of. Lanes do not change this."""
        return 1 if length <= LONGEST_SCALAR_AXIS else self.register

    def width(self, length: int) -> int:
        """How many entries along an axis one register holds."""
        return self.partial_sums(length) if self.lanes == 1 else 1

    def allocate(self, kind: Any) -> Any:
        return self.entry.alloca(kind)

    def constant(self, value: Operand, kind: Any = DOUBLE) -> Value:
        return value if isinstance(value, Value) else Value(self, kind(value))

    def zeros(self, width: int) -> Value:
        """Negative zeros, the one value that no sum notices."""
        return self.constant(-0.0).spread(width * self.lanes)

    def counting(self, first: Position, width: int) -> Value:
        steps = vector_of(INTEGER, width)(list(range(width)) if width > 1 else 0)
        return Value(self, steps) + first

    def matched(self, first: Value, *others: Operand) -> list[Any]:
        values = [first, *(self.constant(each, first.kind) for each in others)]
        return [value.spread(max(map(len, values))).llvm for value in values]

    def packed(self, entries: Sequence[Value], count: int) -> Value:
        """One register of single numbers, filled up with zeros."""
        if count == 1:
            return entries[0]
        register = ir.VectorType(DOUBLE, count)(None)
        for at, entry in enumerate(entries):
            register = self.builder.insert_element(register, entry.llvm, LANE(at))
        return Value(self, register)

    def intrinsic(self, name: str, first: Value, *others: Operand) -> Value:
        args = self.matched(first, *others)
        kind = args[0].type
        name = f"llvm.{name}.{f'v{kind.count}' if isinstance(kind, ir.VectorType) else ''}f64"
        module = self.function.module
        signature = ir.FunctionType(kind, [kind] * len(args))
        declared = module.globals.get(name) or ir.Function(module, signature, name)
        return Value(self, self.builder.call(declared, args))

    def multiply_add(self, a: Value, b: Operand, addend: Operand) -> Value:
        """LLVM is left no choice, since it might round a run in lanes unlike a single one."""
        return self.intrinsic("fma", a, b, addend) if fuses_multiply_add() else a * b + addend

    def call(self, address: Value, result: Any, *args: Any) -> Any:
        signature = ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(self.builder.inttoptr(address.llvm, signature.as_pointer()), args)

    @contextmanager
    def when(self, condition: Value, rarely: bool = False) -> Iterator[None]:
        """Code that runs if the condition holds in any lane."""
        with self.builder.if_then(condition.any(), likely=False if rarely else None):
            yield

    def repeat(self, count: Position, unrolled: int = UNROLLED) -> Iterator[Position]:
        """As `range`: written out if it is short, and otherwise a loop in the emitted code."""
        if isinstance(count, int) and count <= max(unrolled, 1):
            yield from range(count)
            return
        counter = Cell(self.constant(0, INTEGER))
        test, body, after = (self.function.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        at = counter.get()
        self.builder.cbranch(at.compare("<", count).llvm, body, after)
        self.builder.position_at_end(body)
        yield at
        counter.set(at + 1)
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def tiles(
        self, length: int, size: int, unrolled: int = 1, skipped: Position = 0
    ) -> Iterator[Span]:
        """The start and the length of each piece of an axis, after whole pieces are skipped."""
        for tile in self.repeat((length - skipped) // size, unrolled):
            yield skipped + tile * size, size
        if length % size:
            yield length - length % size, length % size


def pieces(start: Position, length: int, width: int) -> list[Span]:
    """The start of each register along a stretch, and how many of its entries count."""
    return [(start + at, min(width, length - at)) for at in range(0, length, width)]
