"""Letting W fall behind, where it gains only an outer product.

If that is with x, the true W is a multiple of the old one, plus each post that is pending times its
sample. So the true W @ x is a multiple of the old one, plus each such post times its sample's
product with x.
"""

from negfb_cli.compile.mode import BLOCK
from negfb_cli.compile.passes.algebra import product
from negfb_cli.compile.passes.blocks import IN_BLOCK, THIS_BLOCK, Hebbian, Shortcut
from negfb_cli.compile.passes.fusing import FEWEST_FUSED
from negfb_cli.compile.program import Block, Writer, assignments, mentioned, read, swapped, zeros
from negfb_cli.model.equations.tree import Assign, Axis, Node, number, outer

FEWEST_WEIGHTS, FEWEST_OUTPUTS, FEWEST_CHANNELS = 2**14, 24, 128
SMALL = 1500  # weights; with more, the CPU is busy anyway


def a_block_behind(update: Block, W: Node, x: Node, names: Writer) -> Shortcut | None:
    """A large W is read twice in a block, by products of whole matrices."""
    if not (learning := _last_use(update, W, x)) or not _only_drives(update, learning, x):
        return None
    if W.size < FEWEST_WEIGHTS or W.shape[0] < FEWEST_OUTPUTS or x.size < FEWEST_CHANNELS:
        return None
    axis, out = Axis("samples", BLOCK), names.inner()
    X = out.named(read("samples", THIS_BLOCK * (BLOCK * x.size), (axis, *x.axes)))
    columns = out.named(X.T)
    drives, gram = out.named((W @ columns).T), out.named(X @ columns)
    kept, posts = out.named(number(1)), out.named(zeros((axis, W.axes[0])))
    decay = learning.decay
    decays = [Assign(each, each + decay * each) for each in (kept, posts)] if decay else []
    update = learning.replaced(update, *decays, Assign(posts[IN_BLOCK], learning.post))
    drive = kept * drives[IN_BLOCK] + gram[IN_BLOCK] @ posts
    now = Node("@", (posts.T, X, kept * W), W.axes)
    return Shortcut(out.block, swapped(update, W @ x, drive), {W: now})


def an_update_behind(update: Block, W: Node, x: Node, names: Writer) -> Shortcut | None:
    """W changes as the next W @ x is taken, which spares a pass through it.

    If W is small, that product is of the old W. The CPU can then work on it while it waits for the
    activities that change W.
    """
    if not (learning := _last_use(update, W, x)) or learning.decay:
        return None
    out, own = names.inner(), names.inner()
    post, pre = (out.named(zeros(each.axes)) for each in (learning.post, x))
    catch_up = Assign(W, W + outer(post, pre))
    if W.size <= SMALL and _only_drives(update, learning, x):
        overlap, old_drive = own.named(product(pre, x)), own.named(W @ x)
        own.add(catch_up)
        drive = own.named(old_drive + overlap * post)
    elif W.size >= FEWEST_FUSED:
        own.add(catch_up)
        drive = own.named(W @ x)
    else:
        return None
    update = learning.replaced(update, Assign(post, learning.post), Assign(pre, learning.pre))
    first, *rest = swapped(update, W @ x, drive)
    return Shortcut(out.block, (first, *own.block, *rest), {W: catch_up.value})


def _last_use(update: Block, W: Node, x: Node) -> Hebbian | None:
    """How W learns, if the sample drives it and nothing needs it again in the same update."""
    if W.axes[1:] != x.axes or not (learning := Hebbian.of(W, update)):
        return None
    later = update[update.index(learning.statement) + 1 :]
    changes_x = sum(each.name == x.value for each in assignments(update)) > 1
    is_driven = swapped(update, W @ x, x) != update
    return learning if is_driven and not changes_x and W.value not in mentioned(later) else None


def _only_drives(update: Block, learning: Hebbian, x: Node) -> bool:
    """Whether W is used only in W @ x, and gains an outer product with x."""
    W = learning.statement.target
    parts = (Assign(each, each) for each in (learning.post, learning.decay) if each)
    rest = swapped(learning.replaced(update, *parts), W @ x, x)
    return learning.pre == x and W.value not in mentioned(rest)
