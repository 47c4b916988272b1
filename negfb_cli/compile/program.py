"""Programs: the statements and operations that translation adds to those of the language.

Operations, besides the language's:

    read                 numbers from one of the caller's `ARRAYS`, at a position
    per_row, per_column  a vector repeated into a matrix, with one entry for each row or column
    running_sum          each row plus all the rows above it
    by_row               the sum or the largest of each row
    factor, substitute   the L D L^T factors of a positive definite matrix, and solving with them
    power                a small whole or half power, which is its value
    positions, diagonal  0, 1, 2, ...; the diagonal of a matrix
    scaled_rows          an array divided by the roots of its rows' squares, unless those are zero
    @                    may have a third argument, to which the product is added
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from negfb_cli.model.equations.tree import Assign, Axes, Loop, Node, number, variable

# What a caller hands over for each run.
ARRAYS = ("state", "constants", "samples", "draws", "factors", "results")
UPDATES, STOP = variable("updates made"), variable("stops passed")
BLAS_SIDE, BLAS_VALUES = 64, 2**18
SPARSE, UPPER = "sparse", "upper"  # hints, as the value of a product


@dataclass(frozen=True)
class Store:
    """Write a value to the results, at a position."""

    position: Node
    value: Node


@dataclass(frozen=True)
class When:
    """Statements that can be skipped, because they change nothing where the condition is zero."""

    condition: Node
    body: tuple["Statement", ...]


@dataclass(frozen=True)
class AtStop:
    """Statements to run if the caller wants the state after this number of updates."""

    count: Node
    body: tuple["Statement", ...]


@dataclass(frozen=True)
class OnePass:
    """A change of a matrix and its product with a vector, in either order, that read it once."""

    body: tuple[Assign, Assign]


@dataclass(frozen=True)
class Call:
    """Run a kernel of a `step` rule. If it raises, `failure` becomes NaN."""

    part: int
    failure: Node


Statement = Assign | Loop | Store | When | AtStop | OnePass | Call
Block = tuple[Statement, ...]


class Program(NamedTuple):
    body: Block
    record: Mapping[str, int] = {}  # the variables that a `step` sees, with their places
    record_words: int = 0


@dataclass
class Writer:
    """Collects statements, and names temporary values in a way that no equation can."""

    statements: list[Statement] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def fresh(self, axes: Axes = ()) -> Node:
        return variable(f"temporary {next(self.numbers)}", axes)

    def named(self, value: Node) -> Node:
        self.statements.append(Assign(name := self.fresh(value.axes), value))
        return name

    def add(self, *statements: Statement) -> None:
        self.statements += statements

    def inner(self) -> "Writer":
        return Writer([], self.numbers)

    @property
    def block(self) -> Block:
        return tuple(self.statements)


def read(array: str, position: Node | int, axes: Axes = ()) -> Node:
    first = position if isinstance(position, Node) else number(position)
    return Node("read", (first,), axes, array)


def zeros(axes: Axes) -> Node:
    return Node("zeros", (), axes)


def is_place(node: Node) -> bool:
    """Whether it is a variable or a part of one, and so needs no computing."""
    if node.op == "index":
        return is_place(node.args[0]) or is_place(node.args[0].T)
    return node.op == "name"


def is_for_blas(node: Node) -> bool:
    """Whether it is a product of matrices so large that they must be cut up to fit the cache."""
    if node.op != "@" or len(node.axes) < 2:
        return False
    A, B = node.args[:2]
    return min(*A.shape, *B.shape) >= BLAS_SIDE and max(A.size, B.size, node.size) >= BLAS_VALUES


def nested(block: Iterable[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        yield from nested(getattr(statement, "body", ()))


def assignments(block: Iterable[Statement]) -> Iterator[Assign]:
    return (statement for statement in nested(block) if isinstance(statement, Assign))


def written(block: Iterable[Statement]) -> set[str]:
    names = {statement.counter for statement in nested(block) if isinstance(statement, Loop)}
    return names | {statement.name for statement in assignments(block)}


def expressions(statement: Statement) -> dict[str, Node]:
    return {key: value for key, value in vars(statement).items() if isinstance(value, Node)}


def mentioned(block: Iterable[Statement]) -> dict[str, Node]:
    """Every variable that is read or written."""
    trees = (tree for statement in nested(block) for tree in expressions(statement).values())
    return {node.value: node for tree in trees for node in tree.walk() if node.op == "name"}


def mapped(block: Iterable[Statement], change: Callable[[Statement], Iterable[Statement]]) -> Block:
    """With each statement replaced by any number of others, from the inside out."""
    result: list[Statement] = []
    for statement in block:
        if isinstance(statement, Loop | When | AtStop):
            statement = replace(statement, body=mapped(statement.body, change))
        result += change(statement)
    return tuple(result)


def rewritten(block: Iterable[Statement], rewrite: Callable[[Node], Node]) -> Block:
    """With `rewrite` applied to every node of every expression."""

    def change(statement: Statement) -> Iterable[Statement]:
        trees = {key: tree.rewritten(rewrite) for key, tree in expressions(statement).items()}
        return [replace(statement, **trees)]  # type: ignore[arg-type]

    return mapped(block, change)


def substituted(block: Iterable[Statement], values: Mapping[str, Node]) -> Block:
    return rewritten(
        block, lambda node: values.get(node.value, node) if node.op == "name" else node
    )


def swapped(block: Iterable[Statement], old: Node, new: Node) -> Block:
    return rewritten(block, lambda node: new if node == old else node)
