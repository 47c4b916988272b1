"""From equations to the programs that make updates and take outputs."""

from negfb_cli.compile.frame import SAMPLE, UPDATE, each_update, loading
from negfb_cli.compile.mode import Mode, constant_names
from negfb_cli.compile.passes.algebra import simplified
from negfb_cli.compile.passes.blocks import in_blocks
from negfb_cli.compile.passes.deferring import a_block_behind, an_update_behind
from negfb_cli.compile.passes.flattening import Flattener, flattened
from negfb_cli.compile.passes.fusing import fused
from negfb_cli.compile.passes.grams import kept_gram
from negfb_cli.compile.passes.hoisting import hoisted
from negfb_cli.compile.passes.panels import in_panels
from negfb_cli.compile.passes.pruning import pruned
from negfb_cli.compile.passes.sparsity import skipping_zeros
from negfb_cli.compile.program import (
    UPDATES,
    Block,
    Program,
    Store,
    Writer,
    assignments,
    mentioned,
    read,
    rewritten,
    substituted,
    written,
    zeros,
)
from negfb_cli.compile.update import Averager, add_noise, could_be_symmetric, limited_rate, moved
from negfb_cli.model.equations.tree import Assign, Equations, Loop, Node, number, variable

FIRST_UPDATE = variable("first update")
SHORTCUTS = a_block_behind, kept_gram, an_update_behind


def learning_program(equations: Equations, mode: Mode) -> Program:
    """Makes updates, and stores the state at the stops."""
    translation = _Translation(equations, mode)
    loop = each_update(translation.update(), translation.state)
    if mode == Mode(clipped=mode.clipped):
        matrices = [each for each in translation.learned.values() if len(each.axes) == 2]
        loop = in_blocks(loop, matrices, equations.x, SHORTCUTS, translation.names)
    return translation.program(loop)


def output_program(equations: Equations, mode: Mode, unit_samples: bool) -> Program:
    """Stores y for each sample, with the weights frozen. An "update" is here a batch of samples.

    With `unit_samples` there is one batch, of the unit vectors, whose outputs are the filter.
    """
    translation, y = _Translation(equations, mode), equations.y
    alone = {"sample": number(0), "batch": number(1), "t": FIRST_UPDATE}
    body = translation.responding(substituted(equations.body, alone))
    if unit_samples:
        body = _on_unit_vectors(rewritten(body, _undrawn), equations.x)
    store = Store((UPDATE * mode.batch + SAMPLE) * y.size, y)
    batch = Loop(SAMPLE.value, number(mode.batch), (*body, store))
    return translation.program(Loop(UPDATE.value, UPDATES, (batch,)))


def _undrawn(node: Node) -> Node:
    """A filter is given no random numbers. They can only be in values that are overwritten."""
    if node.op != "read" or node.value != "draws":
        return node
    return zeros(node.axes) if node.axes else number(0)


def _on_unit_vectors(body: Block, x: Node) -> Block:
    def picked(node: Node) -> Node:
        if node.op != "@" or x not in node.args:
            return node
        return (node.args[0].T if node.args[1] == x else node.args[1])[SAMPLE]

    unit = Assign(x, Node("==", (Node("positions", (), x.axes), SAMPLE), x.axes))
    return (unit, *(body[1:] if x.value in written(body[1:]) else rewritten(body[1:], picked)))


class _Translation:
    def __init__(self, equations: Equations, mode: Mode) -> None:
        self.equations, self.mode, self.names = equations, mode, Writer()
        self.state = list(equations.state.values())
        self.learned = {name: equations.weights[name] for name in equations.changes}
        self.sample = SAMPLE if mode.batch > 1 else number(0)
        self.drawn = mode.batch * sum(equations.draws.values())
        self.draws = self.drawn + mode.noisy * sum(W.size for W in self.learned.values())

    def responding(self, body: Block) -> Block:
        """A sample's statements, beginning with the one that reads it."""
        x = self.equations.x
        position = (UPDATE * self.mode.stride + self.sample) * x.size
        return (Assign(x, read("samples", position, x.axes)), *self._lowered(body))

    def update(self) -> Block:
        body, changes = self.responding(self.equations.body), dict(self.equations.changes)
        ever_read = {name for each in assignments(body) for name in each.value.names}
        for name, change in changes.items():
            if change.value not in ever_read:
                body, changes[name] = self._inlined(body, change)
        out = self.names.inner()
        if self.mode.batch == 1:
            out.add(*body)
        else:
            sums = self.names.inner()
            mean = Averager(self._varying(body), self.mode.batch, out, sums).mean
            changes = {name: mean(dW, could_be_symmetric(dW)) for name, dW in changes.items()}
            out.add(Loop(SAMPLE.value, number(self.mode.batch), body + sums.block))
        self._apply(changes, out)
        return out.block

    def program(self, loop: Loop) -> Program:
        constants = map(variable, constant_names(self.learned, self.equations.parameters))
        body: Block = (*loading("state", self.state), *loading("constants", constants), loop)
        for rewrite in flattened, pruned, hoisted, skipping_zeros, in_panels, flattened, hoisted:
            body = rewrite(body, self.names)
        return Program(fused(body))

    def _apply(self, changes: dict[str, Node], out: Writer) -> None:
        # Every change is formed from the weights as they were before the update.
        for name, change in changes.items():
            if change.names & (self.learned.keys() - {name}):
                changes[name] = out.named(change)
        for name, change in changes.items():
            rate = limited_rate(name, change, read("factors", UPDATE), self.mode, out)
            out.add(Assign(self.learned[name], moved(self.learned[name], change, rate)))
        if self.mode.noisy:
            add_noise(self.learned, UPDATE * self.draws + self.drawn, out)
        out.add(*self._lowered(self.equations.constraints))

    def _lowered(self, body: Block) -> Block:
        known = {
            "t": FIRST_UPDATE + UPDATE,
            "batch": number(self.mode.batch),
            "sample": self.sample,
        }
        return simplified(rewritten(substituted(body, known), self._drawn), self.names)

    def _drawn(self, node: Node) -> Node:
        """An update's row of draws has the normal numbers of all its samples, then the uniform."""
        counts = self.equations.draws
        if node.op not in counts:
            return node
        before = self.mode.batch * counts["normal"] if node.op == "uniform" else 0
        position = UPDATE * self.draws + self.sample * counts[node.op] + (before + node.value.first)
        for counter, stride in zip(node.args, node.value.strides, strict=True):
            position += counter * stride
        return read("draws", position, node.axes)

    def _inlined(self, body: Block, change: Node) -> tuple[Block, Node]:
        """A change that is written once, and never read, need never be formed as an array."""
        first, *others = (each for each in assignments(body) if each.name == change.value)
        if others or first not in body:
            return body, change
        at, out = body.index(first), self.names.inner()
        value = Assign(change, Flattener(out).flat(first.value))
        # Memory, and activities that are assigned again, are copied as they are at this line.
        unsteady = written(body[at + 1 :]) | self.equations.memory.keys()
        used = mentioned([value])
        copies = {name: out.named(each) for name, each in used.items() if name in unsteady}
        (value,) = assignments(substituted([value], copies))
        return (*body[:at], *out.block, *body[at + 1 :]), value.value

    def _varying(self, body: Block) -> set[str]:
        """The variables that can differ between the samples of a batch."""
        start = loading("state", self.state)
        return written(hoisted((*start, Loop(SAMPLE.value, number(1), body)), self.names)[-1:])
