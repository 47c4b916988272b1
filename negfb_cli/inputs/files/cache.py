"""Decoding and measuring once: results are kept under a hash of the files' contents."""

import functools
import itertools
import math
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.files import cache_folder, cache_path, digest, file_digest, replacing
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.files import limits


class Decoded(NamedTuple):
    """Blocks of numbers, laid end to end."""

    key: str
    values: Array
    shapes: Array  # [block, axis]


def content_key(files: Iterable[Path], *options: object) -> str:
    contents = [(file.suffix.lower(), file_digest(file)) for file in files]
    return digest(_readers_digest(), contents, options)


def decoded(files: list[Path], options: object, blocks: Iterator[Array]) -> Decoded:
    """What `blocks` yields, which must depend only on the files and options.

    It is not started if the result is in the cache.
    """
    key = content_key(files, options)
    if found := _mapped(key):
        return found
    held, size = [], 0
    if sum(file.stat().st_size for file in files) <= limits.SMALL_FILE_BYTES:
        for block in blocks:
            held.append(block)
            if (size := size + block.nbytes) > limits.IN_MEMORY_BYTES:
                break
        else:
            values = np.concatenate([block.reshape(-1) for block in held])
            return Decoded(key, values, np.array([block.shape for block in held]))
    try:
        return _store(key, itertools.chain(held, blocks))
    except OSError as error:
        raise Refusal(
            f"the decoded data cannot be kept in {cache_folder()} ({error.strerror}); "
            "free some space, or set NEGFB_CACHE to another folder"
        ) from None


def remembered(key: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    if (found := _load(key)) is None:
        found = compute()
        with suppress(OSError):  # A full cache costs only time.
            _save(key, found)
    return found


def _store(key: str, blocks: Iterator[Array]) -> Decoded:
    path, shapes = cache_path(f"data/{key}.raw"), []
    with replacing(path) as temporary, temporary.open("wb") as file:
        for block in blocks:
            file.write(np.ascontiguousarray(block).data)
            shapes.append(block.shape)
    _save(f"{key}.layout", {"shapes": np.array(shapes), "empty": np.empty(0, block.dtype)})
    return Decoded(key, np.asarray(np.memmap(path, block.dtype, "r")), np.array(shapes))


def _mapped(key: str) -> Decoded | None:
    """The cached blocks, unless they are absent or cut short."""
    if layout := _load(f"{key}.layout"):
        with suppress(OSError, ValueError):
            values = np.memmap(cache_path(f"data/{key}.raw"), layout["empty"].dtype, "r")
            if len(values) == sum(map(math.prod, layout["shapes"].tolist())):
                return Decoded(key, np.asarray(values), layout["shapes"])
    return None


def _load(key: str) -> dict[str, Array] | None:
    try:
        with cache_path(f"data/{key}.npz").open("rb") as file:
            return dict(np.load(file))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def _save(key: str, arrays: dict[str, Array]) -> None:
    with replacing(cache_path(f"data/{key}.npz")) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


@functools.cache
def _readers_digest() -> str:
    """A new version of the readers must not meet an old one's results."""
    here = Path(__file__).parent
    code = sorted([*here.glob("*.py"), *(here.parent / "sources").glob("*.py")])
    return digest([file_digest(file) for file in code])
