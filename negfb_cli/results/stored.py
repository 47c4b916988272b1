"""A run as it is stored, be it in a part or in a result file."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from negfb_cli.base.arrays import Array, Labelled
from negfb_cli.results.outcome import Outcome, Status


class Slot(NamedTuple):
    """One of a run's arrays, without its values."""

    path: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[str, ...]


# All of a run's arrays. Runs of one form are stored as stacks.
Form = tuple[Slot, ...]
# (form, one of its slots, rows) -> the values of those rows, without padding.
Reader = Callable[[Form, Slot, slice], Array]


class Holder(Protocol):
    """Something that holds runs."""

    def reading(self) -> AbstractContextManager[Reader]:
        """Raises FileNotFoundError if another command has taken the runs away."""


class Stored(NamedTuple):
    status: Status
    steps_done: int
    verdict: str
    cause: str
    chosen: str  # as JSON
    form: Form
    holder: Holder
    row: int

    @property
    def finished(self) -> bool:
        return self.status in ("done", "diverged")

    def outcome(self) -> Outcome:
        rows = slice(self.row, self.row + 1)
        with self.holder.reading() as read:
            arrays = {s.path: Labelled(read(self.form, s, rows)[0], s.axes) for s in self.form}
        chosen = json.loads(self.chosen)
        return Outcome(self.status, self.steps_done, self.verdict, self.cause, chosen, arrays)


class Damaged(Exception):
    """A part that cannot be read."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged; its runs count as not made")
        self.path = path


def forms_from_json(text: bytes) -> list[Form]:
    return [
        tuple(Slot(path, dtype, tuple(shape), tuple(axes)) for path, dtype, shape, axes in form)
        for form in json.loads(text)
    ]
