"""Parts: files of runs that wait to be merged into a result.

A part has a name of its own and never changes, so any number of processes can add parts to one
folder without locks. It is a NumPy archive, whose checksums show damage.
"""

import functools
import io
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.files import replacing
from negfb_cli.results.outcome import Outcome
from negfb_cli.results.stored import Damaged, Form, Reader, Slot, Stored, forms_from_json

SUFFIX = ".part"


class Unsaved:
    """Runs in memory, on their way into a part or straight into the result."""

    def __init__(self) -> None:
        self.runs: dict[str, Stored] = {}
        self.bytes = 0
        self._stacks: dict[Form, list[Outcome]] = {}

    def add(self, key: str, outcome: Outcome) -> None:
        arrays = outcome.arrays
        form = tuple(Slot(path, v.dtype.str, v.shape, axes) for path, (v, axes) in arrays.items())
        stack = self._stacks.setdefault(form, [])
        chosen = json.dumps(outcome.chosen, default=_plain)
        row = outcome.status, int(outcome.steps_done), outcome.verdict, outcome.cause, chosen
        self.runs[key] = Stored(*row, form, self, len(stack))
        stack.append(outcome)
        self.bytes += sum(values.nbytes for values, _ in arrays.values())

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        yield self._stacked

    def save(self, folder: Path) -> Path:
        numbers = {form: number for number, form in enumerate(self._stacks)}
        rows = [(key, *run[:5], numbers[run.form], run.row) for key, run in self.runs.items()]
        members: dict[str, Any] = {"forms": _encoded(list(numbers)), "rows": _encoded(rows)}
        for form, number in numbers.items():
            members |= {f"{number}/{s.path}": self._stacked(form, s, slice(None)) for s in form}
        path = folder / f"{uuid.uuid4().hex}{SUFFIX}"
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, **members)
        return path

    def _stacked(self, form: Form, slot: Slot, rows: slice) -> Array:
        return np.array([each.arrays[slot.path].values for each in self._stacks[form][rows]])


class Part:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._pinned: bytes | None = None
        with self._blamed(), self._archive() as archive:
            self._forms = forms_from_json(archive["forms"].tobytes())
            rows = json.loads(archive["rows"].tobytes())
        self.runs = {
            key: Stored(status, steps, verdict, cause, chosen, self._forms[number], self, row)
            for key, status, steps, verdict, cause, chosen, number, row in rows
        }

    def pin_if_checkpoint(self) -> None:
        if self._pinned is None and not all(run.finished for run in self.runs.values()):
            self._pinned = self.path.read_bytes()

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        @functools.lru_cache(maxsize=1)
        def member(name: str) -> Array:
            with self._blamed():
                return np.asarray(archive[name])

        with self._blamed():
            archive = self._archive()
        with archive:
            yield lambda form, slot, rows: member(f"{self._forms.index(form)}/{slot.path}")[rows]

    def _archive(self) -> Any:
        source: Any = self.path if self._pinned is None else io.BytesIO(self._pinned)
        return np.lib.npyio.NpzFile(source)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, PermissionError, MemoryError):
            raise
        except Exception:  # Which error a wrong byte causes depends on where it lies.
            raise Damaged(self.path) from None


def _encoded(value: object) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _plain(value: Any) -> Any:
    """NumPy values and settings, as JSON can take them."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value.values()
