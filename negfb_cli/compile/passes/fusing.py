"""Changing a matrix and multiplying a vector by it in one pass, where one follows the other."""

from dataclasses import replace

from negfb_cli.compile.program import Block, OnePass, Statement
from negfb_cli.model.equations.tree import Assign, Loop, Node

FEWEST_FUSED = 64  # weights


def fused(block: Block) -> Block:
    result: list[Statement] = []
    for each in block:
        match result[-1:], each:
            case [Assign() as last], Assign() if _fit(last, each) or _fit(each, last):
                result[-1] = OnePass((last, each))
            case _, Loop(body=body):
                result.append(replace(each, body=fused(body)))
            case _:
                result.append(each)
    return tuple(result)


def _fit(change: Assign, product: Assign) -> bool:
    match change, product:
        case Assign(W, Node("+") as changed), Assign(_, Node("@", (matrix, x), (_,))):
            apart = product.name not in changed.names and change.name not in x.names
            return matrix == W and len(W.axes) == 2 and W.size >= FEWEST_FUSED and apart
    return False
