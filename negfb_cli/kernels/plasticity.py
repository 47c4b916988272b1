"""How a rule's step changes its weights.

`rate` is a field of the step's `rate` argument. Sample by sample it is a number, and the weights
change at once. For batches, the mean field and clipping it is a record that collects the changes,
while the weights stay frozen. So one step serves every mode, provided that it changes weights
only through these functions, and only once it has finished reading them.
"""

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.marking import Fields, form_of, is_record, kernel


@kernel
def hebb(W: Array, post: Array, pre: Array, rate: Fields, decay: float = 0.0) -> None:
    """dW = rate (post pre^T - decay W)"""
    for i in range(W.shape[0]):
        hebb_row(W, i, post[i], pre, rate, decay)


@kernel
def hebb_row(W: Array, i: int, post: float, pre: Array, rate: Fields, decay: float = 0.0) -> None:
    """dW[i] = rate (post pre - decay W[i])"""
    _add_row(W, W, i, rate * post, pre, rate * decay)


@form_of(hebb_row, when=lambda W, i, post, pre, rate, *decay: is_record(rate))
def _summed_hebb_row(
    W: Array, i: int, post: float, pre: Array, rate: Fields, decay: float = 0.0
) -> None:
    _add_row(rate.total, W, i, rate.eta * post, pre, rate.eta * decay)


@kernel
def nudge(W: Array, i: int, j: int, change: float, rate: Fields) -> None:
    """dW[i, j] = rate change"""
    W[i, j] += rate * change


@form_of(nudge, when=lambda W, i, j, change, rate: is_record(rate))
def _summed_nudge(W: Array, i: int, j: int, change: float, rate: Fields) -> None:
    rate.total[i, j] += rate.eta * change


@kernel
def _add_row(target: Array, W: Array, i: int, gain: float, pre: Array, loss: float) -> None:
    for j in range(W.shape[1]):
        kept = target[i, j] - loss * W[i, j] if loss != 0.0 else target[i, j]
        target[i, j] = kept + gain * pre[j]
