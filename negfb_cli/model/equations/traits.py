"""What follows from the equations: how each value depends on the sample x."""

import functools
from collections.abc import Iterable
from itertools import product

from negfb_cli.model.equations.tree import Assign, Equations, Loop, Node

# The degrees of a value's terms, as a polynomial in x. Zero has none.
Degrees = frozenset[int]
OTHER = 3  # a higher degree, not a polynomial, or a dependence on memory or random numbers
CONSTANT, ANY = frozenset([0]), frozenset([OTHER])

_LINEAR = {"+", "-", "negative", "T", "sum", "mean", "diag", "offdiag", "tril", "triu", "zeros"}


def is_linear(equations: Equations) -> bool:
    """Whether y = F x, for a matrix F that depends on the weights alone."""
    return _degrees(equations)["y"] <= {1}


def has_mean_field(equations: Equations) -> bool:
    """Whether every change is a constant plus a term quadratic in x."""
    degrees = _degrees(equations)
    quadratic = all(degrees[change.value] <= {0, 2} for change in equations.changes.values())
    return quadratic and not equations.memory


@functools.lru_cache(maxsize=64)
def _degrees(equations: Equations) -> dict[str, Degrees]:
    known = {"x": frozenset([1])} | dict.fromkeys([*equations.memory, "sample", "batch"], ANY)
    _follow(equations.body, known)
    return known


def _follow(statements: Iterable[Assign | Loop], known: dict[str, Degrees]) -> None:
    for statement in statements:
        if isinstance(statement, Assign):
            rest = known[statement.name] if statement.target.op == "index" else frozenset()
            known[statement.name] = rest | _of(statement.value, known)
            continue
        _follow(statement.body, known)
        before = None
        while before != known:  # until further passes would add no degree
            before = dict(known)
            _follow(statement.body, known)
            known |= {name: degrees | known[name] for name, degrees in before.items()}


def _of(node: Node, known: dict[str, Degrees]) -> Degrees:
    if node.op == "name":
        return known.get(node.value, CONSTANT)
    args = [_of(arg, known) for arg in node.args]
    match node.op:
        case op if op in _LINEAR or (op == "number" and node.value == 0):
            return frozenset().union(*args)
        case "normal" | "uniform":
            return ANY
        case "*" | "@" | "outer":
            return _product(args)
        case "**" if node.args[1].value in (1, 2):
            return _product(args[:1] * int(node.args[1].value))
        case "/" | "index" if args[1] <= CONSTANT:
            return args[0]
        case "solve" | "settle" | "where" if args[0] <= CONSTANT:
            return frozenset().union(*args[1:])
    return CONSTANT if all(each <= CONSTANT for each in args) else ANY


def _product(factors: list[Degrees]) -> Degrees:
    """Even if another factor is zero, random numbers must be drawn and memory can overflow."""
    others = ANY.intersection(frozenset().union(*factors))
    return others | {min(sum(degrees), OTHER) for degrees in product(*factors)}
