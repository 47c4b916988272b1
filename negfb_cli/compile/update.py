"""One update of the weights: the mean over a batch, normalising, the rate, the clip and noise."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from negfb_cli.compile.mode import Mode
from negfb_cli.compile.passes.algebra import reduced, squares, transposed
from negfb_cli.compile.program import When, Writer, read, zeros
from negfb_cli.model.equations.tree import Assign, Node, entrywise, number, outer, variable

ONE = number(1)
_MASKS = ("offdiag", "tril", "triu", "diag", "per_row", "per_column", "negative")


class Term(NamedTuple):
    scale: Node  # a single number
    array: Node


def terms(change: Node, scale: Node = ONE) -> Iterator[Term]:
    """The change as a sum of scaled arrays."""
    match change.op, change.args:
        case ((("+" | "-") as op), (a, b)) if change.axes:
            yield from terms(a, scale)
            yield from terms(b, scale if op == "+" else -scale)
        case "negative", (a,):
            yield from terms(a, -scale)
        case "*", (a, b) if bool(a.axes) != bool(b.axes):
            array, factor = (a, b) if a.axes else (b, a)
            yield from terms(array, factor if scale == ONE else scale * factor)
        case "/", (array, divisor) if array.axes and not divisor.axes:
            yield from terms(array, scale / divisor)
        case _:
            yield Term(scale, change)


def could_be_symmetric(change: Node) -> bool:
    """Such a change is computed as it is written, since any other rounding could skew it."""
    products = {node.args for node in change.walk() if node.op == "outer"}
    mirrored = all(args[::-1] in products for args in products)
    return len(change.axes) == 2 and change.axes[0] == change.axes[1] and mirrored


def moved(weight: Node, change: Node, rate: Node) -> Node:
    """weight + rate change, as one multiply-add for each term."""
    if could_be_symmetric(change):
        return weight + rate * change
    # Outer products come last, because their factors are the last to be ready.
    for scale, array in sorted(terms(change), key=lambda term: term.array.op == "outer"):
        weight = weight + scaled(array, rate, scale)
    return weight


def scaled(array: Node, *scales: Node) -> Node:
    """The numbers go into a vector where there is one, which saves a product for each entry."""
    scales = tuple(scale for scale in scales if scale != ONE)
    match array.op, array.args:
        case _ if not scales:
            return array
        case "outer", (a, b):
            for scale in scales:
                a = scale * a
            return outer(a, b)
        case "*", (Node("per_row", (vector,)) as rows, matrix):
            return rows.with_args([scaled(vector, *scales)]) * matrix
    return (scales[0] * scales[1] if scales[1:] else scales[0]) * array


def limited_rate(name: str, change: Node, factor: Node, mode: Mode, out: Writer) -> Node:
    """The number by which a change is multiplied, once it is normalised and clipped."""
    rate = out.named(variable(f"rate {name}") * factor)
    if mode.normalized:
        largest = out.named(reduced("max", entrywise("abs", change)))
        rate = out.named(rate / entrywise("where", largest, largest, 1))
    if mode.clipped:
        (scale, array), *others = terms(change)
        total = squares(change) if others else scale * scale * squares(array)
        size, clip = out.named(rate * rate * total), variable(f"clip {name}")
        over = out.named(entrywise(">", size, clip * clip))
        # Written so that a size that has overflowed gives NaN, and not a rate of zero.
        shortened = rate * clip * entrywise("sqrt", size) / size
        out.add(When(over, (Assign(rate, entrywise("where", over, shortened, rate)),)))
    return rate


def add_noise(weights: Mapping[str, Node], position: Node, out: Writer) -> None:
    """`position` is that of the update's normal numbers among the draws."""
    for weight in weights.values():
        noise = read("draws", position, weight.axes)
        out.add(Assign(weight, weight + variable("weight noise") * noise))
        position += weight.size


class Averager:
    """Takes means over a batch. Only the parts that vary from sample to sample are summed."""

    def __init__(self, varying: set[str], batch: int, before: Writer, within: Writer) -> None:
        self.varying, self.share = varying, number(1 / batch)
        self.before, self.within = before, within
        self.totals: dict[Node, Node] = {}

    def mean(self, node: Node, symmetric: bool) -> Node:
        varies = [bool(arg.names & self.varying) for arg in node.args]
        if not node.names & self.varying:
            return node
        linear = node.op in ("+", "-", *_MASKS) or (node.op == "*" and not all(varies))
        if linear or (node.op == "/" and not varies[1]):
            return node.with_args(self.mean(arg, symmetric) for arg in node.args)
        (scale, array), *others = terms(node)
        return self.share * self._total(node if symmetric or others else scaled(array, scale))

    def _total(self, node: Node) -> Node:
        # BLAS would not round the sums of outer(a, b) and outer(b, a) alike.
        if node not in self.totals and transposed(node) in self.totals:
            return self.totals[transposed(node)].T
        if node not in self.totals:
            total = self.totals[node] = self.before.named(zeros(node.axes))
            self.within.add(Assign(total, total + node))
        return self.totals[node]
