"""Opening a result file, and finding the runs in it for reuse."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import h5py

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.results.layout import FORMAT, FORMAT_VERSION, region
from negfb_cli.results.stored import Form, Reader, Slot, Stored, forms_from_json

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SIGNS_OF_DAMAGE = OSError, KeyError, RuntimeError, ValueError, TypeError, OverflowError
Stamp = tuple[int, int, int]


def open_result(handle: IO[bytes], path: Path) -> h5py.File:
    """Through a Python file, HDF5 takes no lock and does not clash with the user's own handles."""
    if handle.read(len(SIGNATURE)) != SIGNATURE:
        raise Refusal("not a result file; `negfb run` writes those", place=str(path))
    with damage_refused(path):
        file = h5py.File(handle, "r")
        ours = str(file.attrs.get("format")) == FORMAT
        version = file.attrs["format_version"] if ours else None
    if version == FORMAT_VERSION:
        return file
    file.close()
    if not ours:
        raise Refusal("an HDF5 file, but not a result that negfb wrote", place=str(path))
    message = f"written in format {version}, but this negfb reads only format {FORMAT_VERSION}"
    raise Refusal(f"{message}; upgrade negfb-cli", place=str(path))


@contextmanager
def damage_refused(
    path: Path, kinds: tuple[type[Exception], ...] = _SIGNS_OF_DAMAGE
) -> Iterator[None]:
    """h5py has no error of its own for a damaged file."""
    try:
        yield
    except kinds as error:
        message = f"damaged ({error}); copy it again, or make it anew with `negfb run --force`"
        raise Refusal(message, place=str(path)) from None


def values_of(dataset: h5py.Dataset) -> Array:
    """A whole dataset, with text decoded."""
    text = h5py.check_string_dtype(dataset.dtype)
    values: Array = (dataset.asstr() if text else dataset)[()]
    return values


def axes_of(dataset: h5py.Dataset) -> tuple[str, ...]:
    return tuple(dataset.attrs["axes"].split(" "))


def unpadded(file: h5py.File, slot: Slot, rows: slice) -> Array:
    dataset = file[slot.path]
    values: Array = dataset[rows, *region(slot, axes_of(dataset)[1:])]
    return values.astype(slot.dtype, copy=False)


def stamp(stat: os.stat_result) -> Stamp:
    """What tells a file from one that has replaced it."""
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


class Earlier:
    """A result file as a holder of runs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as handle, open_result(handle, path) as file, damage_refused(path):
            self.stamp = stamp(os.fstat(handle.fileno()))
            self.identity: str = file["index"].attrs["identity"]
            forms = forms_from_json(file["index/forms"][()])
            names = "runs/status", "runs/steps_done", "runs/verdict", "runs/cause", "index/chosen"
            columns = [values_of(file[name]).tolist() for name in ("index/key", *names)]
            rows = enumerate(zip(*columns, file["index/form"][()].tolist(), strict=True))
            self.runs = {
                key: Stored(status, steps, verdict, cause, chosen, forms[number], self, row)
                for row, (key, status, steps, verdict, cause, chosen, number) in rows
                if status != "pending"
            }

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        def read(form: Form, slot: Slot, rows: slice) -> Array:
            with damage_refused(self.path):
                return unpadded(file, slot, rows)

        with self.path.open("rb") as handle:
            if stamp(os.fstat(handle.fileno())) != self.stamp:
                raise FileNotFoundError(self.path)
            with open_result(handle, self.path) as file:
                yield read
