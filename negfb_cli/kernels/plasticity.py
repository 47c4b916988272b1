"""How a rule's step changes its weights.

`rate` is a field of the step's `rate` argument. Sample by sample it is a number, and the weights
change at once. For batches, the mean field and clipping it is a record that collects the changes,
while the weights stay frozen. So one step serves every mode, provided that it changes weights
only through `hebb`, `hebb_row` and `nudge`, and only once it has finished reading them.
"""

import math

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import dot
from negfb_cli.kernels.marking import Fields, form_of, is_record, kernel


@kernel
def hebb(W: Array, post: Array, pre: Array, rate: Fields, decay: float | None = None) -> None:
    """dW = rate (post pre^T - decay W)"""
    add_outer(W, None, rate, post, pre, decay)


@form_of(hebb, when=lambda W, post, pre, rate, *decay: is_record(rate))
def _summed_hebb(
    W: Array, post: Array, pre: Array, rate: Fields, decay: float | None = None
) -> None:
    add_outer(rate.total, W, rate.eta, post, pre, decay)


@form_of(hebb, when=lambda W, post, pre, rate, *decay: is_record(rate) and "clip" in rate.fields)
def _clipped_hebb(
    W: Array, post: Array, pre: Array, rate: Fields, decay: float | None = None
) -> None:
    squares = 0.0
    if decay is None:
        squares = dot(post, post) * dot(pre, pre)
    else:
        for i in range(W.shape[0]):
            for j in range(W.shape[1]):
                squares += (post[i] * pre[j] - decay * W[i, j]) ** 2
    eta = rate.eta * shortening(rate.eta**2 * squares, rate.clip)
    add_outer(W, None, eta, post, pre, decay)


@kernel
def shortening(squares: float, clip: float) -> float:
    """The factor that brings a change, whose squares have this sum, to no more than `clip`."""
    if squares <= clip * clip:
        return 1.0
    return clip / math.sqrt(squares) if squares < math.inf else math.nan


@kernel
def hebb_row(
    W: Array, i: int, post: float, pre: Array, rate: Fields, decay: float | None = None
) -> None:
    """dW[i] = rate (post pre - decay W[i])"""
    _add_row(W, None, i, rate, post, pre, decay)


@form_of(hebb_row, when=lambda W, i, post, pre, rate, *decay: is_record(rate))
def _summed_hebb_row(
    W: Array, i: int, post: float, pre: Array, rate: Fields, decay: float | None = None
) -> None:
    _add_row(rate.total, W, i, rate.eta, post, pre, decay)


@kernel
def nudge(W: Array, i: int, j: int, change: float, rate: Fields) -> None:
    """dW[i, j] = rate change"""
    W[i, j] += rate * change


@form_of(nudge, when=lambda W, i, j, change, rate: is_record(rate))
def _summed_nudge(W: Array, i: int, j: int, change: float, rate: Fields) -> None:
    rate.total[i, j] += rate.eta * change


@kernel
def add_outer(
    target: Array, W: Array | None, eta: float, post: Array, pre: Array, decay: float | None
) -> None:
    """target += eta (post pre^T - decay W). W is None where it is the target itself."""
    for i in range(target.shape[0]):
        _add_row(target, W, i, eta, post[i], pre, decay)


@kernel
def _add_row(
    target: Array, W: Array | None, i: int, eta: float, post: float, pre: Array, decay: float | None
) -> None:
    # Given one matrix under two names, the compiler would not dare to vectorise this.
    gain = eta * post
    for j in range(target.shape[1]):
        weight = target[i, j] if W is None else W[i, j]
        kept = target[i, j] if decay is None else target[i, j] - eta * decay * weight
        target[i, j] = kept + gain * pre[j]
