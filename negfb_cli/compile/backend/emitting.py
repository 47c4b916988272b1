"""Writing a program as one LLVM function, which goes through a table of runs.

The function takes that table, which has the address of each of `ARRAYS` for each run; the number
of runs; the stops; the number of updates; a workspace; and the address of what it may call.
"""

from typing import Any

from llvmlite import ir

from negfb_cli.compile.backend import products, solving, sums
from negfb_cli.compile.backend.entries import Entries, Scope, registers_of
from negfb_cli.compile.backend.registers import DOUBLE, INTEGER, LANE, Cell, Code, Position, Value
from negfb_cli.compile.backend.storage import Array, Outside, Storage, load
from negfb_cli.compile.program import (
    ARRAYS,
    SPARSE,
    STOP,
    UPDATES,
    UPPER,
    AtStop,
    Block,
    Call,
    OnePass,
    Program,
    Store,
    When,
    is_for_blas,
)
from negfb_cli.kernels.machine_code import ENTRY, WORKSPACE
from negfb_cli.model.equations.tree import Assign, Loop, Node

POINTER, INTEGERS = DOUBLE.as_pointer(), INTEGER.as_pointer()


def emit(program: Program, register: int, lanes: int) -> str:
    """The text of a module with the function, and with the words of workspace that it needs."""
    signature = ir.FunctionType(
        ir.VoidType(), [INTEGERS, INTEGER, INTEGERS, INTEGER, POINTER, INTEGER]
    )
    function = ir.Function(ir.Module(), signature, ENTRY)
    table, runs, stops, updates, workspace, callee = function.args
    for pointer in table, stops, workspace:
        pointer.add_attribute("noalias")
    code = Code(function, register, lanes)
    storage = Storage(code, workspace, program.record, program.record_words)
    for group in code.repeat((Value(code, runs) + (lanes - 1)) // lanes):
        scope = Scope(storage, _outside(code, table, group * lanes, Value(code, runs) - 1))
        scope.counters[UPDATES.value] = Value(code, updates)
        _Emitter(scope, stops, Value(code, callee)).block(program.body)
    code.builder.ret_void()
    words = ir.GlobalVariable(function.module, INTEGER, WORKSPACE)
    words.initializer, words.global_constant = INTEGER(storage.workspace_words), True
    return str(function.module)


def _outside(code: Code, table: Any, first: Position, last: Value) -> dict[str, Outside]:
    """Lanes beyond the last run repeat it."""
    runs = [
        last.compare("<", first + lane).select(last, first + lane) for lane in range(code.lanes)
    ]

    def address(run: Value, array: int) -> Any:
        number = load(code, table, run * len(ARRAYS) + array, 1, INTEGER)
        return code.builder.inttoptr(number.llvm, POINTER)

    return {
        name: Outside(code, [address(run, at) for run in runs]) for at, name in enumerate(ARRAYS)
    }


class _Emitter:
    def __init__(self, scope: Scope, stops: Any, callee: Value) -> None:
        self.scope, self.code, self.stops, self.callee = scope, scope.code, stops, callee
        self.stop = Cell(self.code.constant(0, INTEGER))

    def block(self, block: Block) -> None:
        code, scope = self.code, self.scope
        for statement in block:
            match statement:
                case Assign(target, value):
                    self._assign(scope.array(target), value)
                case Loop(counter, count, body):
                    for at in code.repeat(scope.position(count), unrolled=1):
                        scope.counters[counter] = at
                        self.block(body)
                    del scope.counters[counter]
                case When(condition, body):
                    with code.when(self._number(condition).compare("!=", 0)):
                        self.block(body)
                case OnePass(body):
                    self._one_pass(*body)
                case AtStop():
                    self._at_stop(statement)
                case Store():
                    self._store(statement)
                case Call():
                    self._call(statement)

    def _number(self, node: Node) -> Value:
        return Entries(self.scope, node).at(next(registers_of(self.code, ())))

    def _assign(self, out: Array, value: Node) -> None:
        scope, args = self.scope, value.args
        match value.op:
            case "@":
                self._product(out, value)
            case "sum" | "max" | "by_row":
                self._reduce(out, args[0], largest="max" in (value.op, value.value))
            case "factor":
                solving.factor(Entries(scope, args[0]), out)
            case "substitute":
                solving.substitute(scope.array(args[0]), scope.array(args[1]), out, scope.storage)
            case "inv":
                solving.invert(Entries(scope, args[0]), out, scope.storage)
            case "rank":
                sums.rank(scope.array(args[0]), out)
            case "T":
                products.transpose(scope.array(args[0]), out)
            case _:
                entries = Entries(scope, value)
                for at in registers_of(self.code, (out.rows, out.columns)):
                    out.put(at.i, at.j, entries.at(at))

    def _reduce(self, out: Array, node: Node, largest: bool) -> None:
        entries = Entries(self.scope, node)
        accumulate = entries.at_least if largest else entries.added_to
        sums.along_rows(out, entries.columns, accumulate, largest)

    def _product(self, out: Array, value: Node) -> None:
        A, B = map(self.scope.array, value.args[:2])
        start = Entries(self.scope, value.args[2]) if value.args[2:] else None
        if len(value.args[1].axes) == 1:
            sums.matvec(A, B, out)
        elif value.value == SPARSE:
            products.sparse_vecmat(A, B, out)
        elif not is_for_blas(value):
            products.matmul(A, B, out, start.at if start else None, upper=value.value == UPPER)
        elif start is None:
            products.by_blas(A, B, out, self.callee)
        else:
            products.by_blas(A, B, part := self.scope.storage.new(value.shape), self.callee)
            for at in registers_of(self.code, value.shape):
                out.put(at.i, at.j, start.added_to(part.register(*at), at))

    def _one_pass(self, first: Assign, second: Assign) -> None:
        change, product = (second, first) if first.value.op == "@" else (first, second)
        A, x, out = map(self.scope.array, (*product.value.args, product.target))
        sums.changing_matvec(A, x, out, Entries(self.scope, change.value).at, change is first)

    def _at_stop(self, statement: AtStop) -> None:
        self.scope.counters[STOP.value] = stop = self.stop.get()
        wanted = load(self.code, self.stops, stop, 1, INTEGER)
        reached = wanted.compare("==", self.scope.position(statement.count))
        with self.code.when(reached, rarely=True):
            self.block(statement.body)
            self.stop.set(stop + 1)

    def _store(self, statement: Store) -> None:
        entries = Entries(self.scope, statement.value)
        first = self.scope.position(statement.position)
        for at in registers_of(self.code, statement.value.shape):
            position = first + at.i * entries.columns + at.j
            self.scope.outside["results"].put(position, at.live, entries.at(at))

    def _call(self, call: Call) -> None:
        """By Numba's convention: places for a result and an exception, and then the arguments."""
        code, scope = self.code, self.scope
        places = [code.allocate(INTEGER) for _ in range(2)]
        arguments = scope.storage.workspace, INTEGER(1), INTEGER(call.part)
        status = Value(code, code.call(self.callee, LANE, *places, *arguments))
        with code.when(status.compare(">", 0), rarely=True):
            scope.array(call.failure)[0, 0] = code.constant(float("nan"))
