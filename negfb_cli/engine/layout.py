"""Where a rule's variables, rates and constants lie in the one record that its kernels see."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from negfb_cli.base.arrays import CACHE_LINE, Array, aligned_empty
from negfb_cli.rules.common.variables import Variable

WORD = 8

# Whether weights change at once, at once but clipped, or after their changes have been summed.
Changes = Literal["direct", "clipped", "summed"]


@dataclass(frozen=True)
class Layout:
    variables: tuple[tuple[str, Variable], ...]
    constants: tuple[tuple[str, int | None], ...]  # whole numbers are compiled in, so named here
    changes: Changes

    def named(self, *roles: str) -> dict[str, Variable]:
        return {name: each for name, each in self.variables if each.role in roles}

    @functools.cached_property
    def net(self) -> np.dtype[Any]:
        """Kept variables come first, so that they are one stretch of words."""
        ordered = sorted(self.variables, key=lambda pair: not pair[1].kept)
        return record_type((name, np.dtype(("f8", each.shape))) for name, each in ordered)

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        learned = self.named("weights")
        per_matrix = np.dtype(("f8", (max(1, len(learned)),)))
        fields = {
            "net": self.net,
            "rate": record_type((name, self._rate(each)) for name, each in learned.items()),
            "base_rate": per_matrix,
            "clip": per_matrix,
            "weight_noise": np.dtype("f8"),
        }
        return record_type(fields.items())

    @functools.cached_property
    def p(self) -> np.dtype[Any]:
        kinds = {name: "f8" if whole is None else "i8" for name, whole in self.constants}
        return record_type((name, np.dtype(kind)) for name, kind in kinds.items())

    @functools.cached_property
    def kept_words(self) -> int:
        kept = self.named("weights", "memory").items()
        return max(self.word("net", name) + math.prod(each.shape) for name, each in kept)

    def word(self, *path: str) -> int:
        """The position of a field, counted in words."""
        dtype, offset = self.dtype, 0
        for name in path:
            assert dtype.fields is not None
            offset += dtype.fields[name][1]
            dtype = dtype[name]
        return offset // WORD

    def _rate(self, matrix: Variable) -> np.dtype[Any]:
        number = np.dtype("f8")
        if self.changes == "direct":
            return number
        if self.changes == "clipped":
            return record_type([("clip", number), ("eta", number)])
        return record_type([("total", np.dtype(("f8", matrix.shape))), ("eta", number)])


def aligned_record(dtype: np.dtype[Any]) -> Array:
    """One record of zeros."""
    words = aligned_empty(dtype.itemsize // WORD)
    words[:] = 0
    return words.view(dtype)


def record_type(fields: Iterable[tuple[str, np.dtype[Any]]]) -> np.dtype[Any]:
    names, formats, offsets, end = [], [], [], 0
    for name, dtype in list(fields) or [("unused", np.dtype("f8"))]:  # Numba needs a field.
        if dtype.itemsize >= CACHE_LINE:
            end += -end % CACHE_LINE
        names.append(name)
        formats.append(dtype)
        offsets.append(end)
        end += dtype.itemsize
    layout = {"names": names, "formats": formats, "offsets": offsets, "itemsize": end}
    return np.dtype(layout)  # type: ignore[call-overload,no-any-return]
