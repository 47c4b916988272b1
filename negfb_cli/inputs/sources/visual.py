"""Pictures, clips and their patches."""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.paths import Files
from negfb_cli.base.progress import progress
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count
from negfb_cli.base.wording import listed
from negfb_cli.inputs.files import limits
from negfb_cli.inputs.files.cache import decoded
from negfb_cli.inputs.files.patches import Patches
from negfb_cli.inputs.files.pictures import Size, frames, header, is_video, shrunk
from negfb_cli.inputs.files.recording import Medium, Recording, Table
from negfb_cli.inputs.recorded import FileSource, Loaded, check_width


class Images(FileSource):
    """Grey pictures: each is a source, and a sample is one pixel position."""

    kind = "images"
    paths: Files = Field(alias="files", description="PNG, JPEG, TIFF, BMP or GIF files")
    size: Size | None = Field(
        None, description="One number or [width, height]; default: the least width and height"
    )

    def beside(self, entries: Sequence[Self]) -> Self:
        check_width(len(self.paths), "files")
        for path in self.paths:
            if path.is_dir():
                raise Refusal(f"{path.name} is a folder; write {path.name}/*.png or the like")
            if is_video(path) or header(path).frames > 1:
                remedy = "use a PNG, JPEG, TIFF, BMP or GIF file, or kind: movies for a clip"
                raise Refusal(f"{path.name} is not a single picture; {remedy}", "files")
        paths = [path for entry in entries for path in entry.paths]
        return self.replace(size=_agreed([entry.size for entry in entries]) or _least_size(paths))

    def load(self) -> Loaded:
        assert self.size
        data = decoded(self.paths, (self.kind, self.size), self._pictures())
        names = [path.name for path in self.paths]
        medium = Medium("picture", tuple(self.size[::-1]))
        table = Table(data.key, data.values.reshape(len(names), -1).T, names, medium)
        return Loaded(table, f"pictures {listed(names)}, {_resizing(self.paths, self.size)}")

    def _pictures(self) -> Iterator[Array]:
        with progress("Reading pictures", len(self.paths)) as report:
            for done, path in enumerate(self.paths):
                report(done)
                yield from frames(path, self.size)


class Movies(FileSource):
    """Grey clips: each is a source, and a sample is one pixel position in one frame."""

    kind = "movies"
    paths: Files = Field(
        alias="files", description="MP4, AVI, MOV, MKV, GIF or TIFF files, or folders of frames"
    )
    size: Size | None = Field(
        None,
        description="One number or [width, height]; default: the least width and height, "
        f"shrunk to at most {limits.CLIP_SIDE}",
    )
    frames: Count | None = Field(None, description="At most this many; default: the shortest's")

    def beside(self, entries: Sequence[Self]) -> Self:
        check_width(len(self.paths), "files")
        for path in self.paths:
            if not is_video(path) and header(path).frames == 1:
                remedy = "name the folder that holds a clip's frames, or use kind: images"
                raise Refusal(f"{path.name} is a single picture; {remedy}", "files")
        paths = [path for entry in entries for path in entry.paths]
        size = _agreed([entry.size for entry in entries]) or shrunk(*_least_size(paths))
        counts = [entry.frames for entry in entries if entry.frames]
        return self.replace(size=size, frames=min(counts, default=None))

    def load(self) -> Loaded:
        assert self.size
        data = decoded(self.paths, (self.kind, self.size, self.frames), self._frames())
        names = [path.name for path in self.paths]
        medium = Medium("clip", tuple(self.size[::-1]), header(self.paths[0]).rate)
        table = Table(data.key, data.values.reshape(-1, len(names)), names, medium)
        length = f"the first {len(data.shapes):,} frames"
        return Loaded(table, f"clips {listed(names)}, {length}, {_resizing(self.paths, self.size)}")

    def _frames(self) -> Iterator[Array]:
        expected = min(self.frames or math.inf, *(header(path).frames for path in self.paths))
        together = zip(*(frames(path, self.size) for path in self.paths), strict=False)
        with progress("Reading clips", expected) as report:
            for done, instant in enumerate(itertools.islice(together, self.frames)):
                report(min(done, expected))
                yield np.stack(instant, axis=-1)


class PatchSource(FileSource):
    """Patches of grey pictures or clips: each is a sample, and each of its pixels a source."""

    kind = "patches"
    usual_variance = None
    paths: Files = Field(alias="files", description="Pictures, clips or folders of pictures")
    size: Size = Field(description="Of a patch: one number or [width, height]")
    patches: Count | None = Field(
        None,
        description=f"At most this many, evenly spread; default: {limits.PATCH_VALUES:,} / pixels, "
        f"and at least {limits.FEWEST_PATCHES:,}",
    )

    def positions(self, recording: Recording) -> Hashable:
        assert isinstance(recording, Patches)
        shapes = recording.pictures.shapes.tobytes()
        return self.kind, self.order, recording.medium, recording.length, shapes

    def load(self) -> Loaded:
        width, height = self.size
        check_width(width * height, "size")
        pictures = decoded(self.paths, self.kind, self._pictures())
        for rows, columns in pictures.shapes[(pictures.shapes < (height, width)).any(axis=1)][:1]:
            message = f"a patch does not fit in a picture of {columns} x {rows}"
            raise Refusal(f"{message}; use smaller patches, or leave that file out", "size")
        usual = max(limits.FEWEST_PATCHES, limits.PATCH_VALUES // (width * height))
        patches = Patches(pictures, self.size, self.patches or usual, differences=False)
        part = f"{patches.length:,} of " if patches.length < patches.total else ""
        names = listed([path.name for path in self.paths])
        return Loaded(patches, f"{part}the {patches.total:,} {width} x {height} patches of {names}")

    def _pictures(self) -> Iterator[Array]:
        headers = [header(path) for path in self.paths]
        clips = (
            frames(path, shrunk(found.width, found.height) if is_video(path) else None)
            for path, found in zip(self.paths, headers, strict=True)
        )
        expected = sum(found.frames for found in headers)
        with progress("Reading pictures", expected) as report:
            for done, picture in enumerate(itertools.chain.from_iterable(clips)):
                report(min(done, expected))
                yield picture


def _agreed(stated: list[list[int] | None]) -> list[int] | None:
    """The one size that stacked entries state, if any does."""
    sizes = [size for size in stated if size]
    if any(size != sizes[0] for size in sizes):
        raise Refusal("stacked entries share their pixel positions; give them one size", "size")
    return sizes[0] if sizes else None


def _least_size(paths: list[Path]) -> list[int]:
    return [min(sides) for sides in zip(*(header(path)[:2] for path in paths), strict=True)]


def _resizing(paths: list[Path], size: list[int]) -> str:
    changed = any(list(header(path)[:2]) != size for path in paths)
    return f"{'brought to' if changed else 'at'} {size[0]} x {size[1]}"
