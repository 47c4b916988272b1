"""Forms of `matvec` and `hebb` that leave the work on a large matrix W to BLAS.

The step is handed a *panel* in place of x: a record for a short run of samples X, holding the
drives X W^T. It leaves in `posts` and `kept` what is needed to make all the samples' changes at
once, as W <- kept W + posts^T X.

Sample by sample this is still exactly the online rule. The drive that sample t would have met is
kept times the old one, plus each earlier sample's post times that sample's product with x_t.
"""

from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.kernels.linear import matvec, vecmat
from negfb_cli.kernels.marking import Fields, form_of, is_record
from negfb_cli.kernels.plasticity import hebb


def panel_fields(samples: int, outputs: int, online: bool) -> dict[str, np.dtype[Any]]:
    rows = np.dtype(("f8", (samples, outputs)))
    fields = {"drives": rows, "posts": rows, "kept": np.dtype("f8"), "t": np.dtype("i8")}
    return fields | ({"gram": np.dtype(("f8", (samples, samples)))} if online else {})


def _is_online(panel: Any) -> bool:
    return is_record(panel) and "gram" in panel.fields


@form_of(matvec, when=lambda A, x, out: is_record(x))
def _frozen_drive(A: Array, x: Fields, out: Array) -> None:
    for i in range(len(out)):
        out[i] = x.drives[x.t, i]


@form_of(matvec, when=lambda A, x, out: _is_online(x))
def _online_drive(A: Array, x: Fields, out: Array) -> None:
    vecmat(x.gram[x.t], x.posts, out)  # Later samples' posts are still zero.
    kept, drive = x.kept, x.drives[x.t]
    for i in range(len(out)):
        out[i] += kept * drive[i]


@form_of(hebb, when=lambda W, post, pre, *others: is_record(pre))
def _summed_post(
    W: Array, post: Array, pre: Fields, rate: Fields, decay: float | None = None
) -> None:
    eta, row = rate.eta, pre.posts[pre.t]
    for i in range(len(post)):
        row[i] = eta * post[i]
    if decay is not None:
        pre.kept -= eta * decay
    pre.t += 1


@form_of(hebb, when=lambda W, post, pre, *others: _is_online(pre))
def _online_post(
    W: Array, post: Array, pre: Fields, rate: Fields, decay: float | None = None
) -> None:
    if decay is not None:
        loss = rate * decay
        pre.kept -= loss * pre.kept
        for earlier in range(pre.t):
            for i in range(len(post)):
                pre.posts[earlier, i] -= loss * pre.posts[earlier, i]
    row = pre.posts[pre.t]
    for i in range(len(post)):
        row[i] = rate * post[i]
    pre.t += 1
