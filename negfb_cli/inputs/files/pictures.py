"""Pictures and clips as upright grey frames, from 0 for black to 1 for white."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from negfb_cli.base.arrays import Array
from negfb_cli.base.paths import natural_order
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count
from negfb_cli.inputs.files import limits
from negfb_cli.inputs.files.reading import reading

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".tif", ".tiff", ".webp"}
USUAL_FRAME_RATE = 25.0
QUARTER_TURNS = {5, 6, 7, 8}  # EXIF orientations that swap width and height


def _width_and_height(size: list[int]) -> list[int]:
    if len(size) != 2:
        raise Refusal("give one number for a square, or [width, height]")
    _check_pixels(*size)
    return size


Size = Annotated[
    list[Count],
    BeforeValidator(
        lambda size: size if isinstance(size, list) else [size, size],
        json_schema_input_type=int | list[int],
    ),
    AfterValidator(_width_and_height),
]


class Header(NamedTuple):
    width: int
    height: int
    frames: int  # 0 if the file does not say
    rate: float


def is_video(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() not in PICTURE_SUFFIXES


def header(path: Path) -> Header:
    """What a picture, a video or a folder of frames holds, found without decoding all of it."""
    if path.is_dir():
        files = _frame_files(path)
        return header(files[0])._replace(frames=len(files))
    if is_video(path):
        with _video(path) as (container, stream):
            height, width = next(_upright(container.decode(stream), None)).shape
            rate = float(stream.average_rate or USUAL_FRAME_RATE)
            return Header(width, height, round((container.duration or 0) * 1e-6 * rate), rate)
    with _picture(path) as image:
        from PIL.ExifTags import Base

        # Pillow reports the upright size of a TIFF, and the stored size of the others.
        turned = image.format != "TIFF" and image.getexif().get(Base.Orientation) in QUARTER_TURNS
        width, height = image.size[::-1] if turned else image.size
        rate = 1000 / (image.info.get("duration") or 1000 / USUAL_FRAME_RATE)
        return Header(width, height, _pages(image), rate)


def frames(path: Path, size: list[int] | None) -> Iterator[Array]:
    """The frames as float32 arrays, resized to [width, height] if that is given."""
    if path.is_dir():
        for file in _frame_files(path):
            yield from frames(file, size)
    elif is_video(path):
        with _video(path) as (container, stream):
            stream.thread_type = "AUTO"
            yield from _upright(container.decode(stream), size)
    else:
        with _picture(path) as image:
            for page in range(_pages(image)):
                image.seek(page)
                yield _grey(image, size)


def shrunk(width: int, height: int) -> list[int]:
    """A clip's default size."""
    factor = min(1, limits.CLIP_SIDE / max(width, height))
    return [math.ceil(round(factor * side, 6)) for side in (width, height)]


def _frame_files(folder: Path) -> list[Path]:
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in PICTURE_SUFFIXES]
    if not files:
        raise Refusal(f"the folder {folder.name} holds no pictures; name a folder of frames")
    return sorted(files, key=natural_order)


def _check_pixels(width: int, height: int) -> None:
    if width * height > limits.PICTURE_PIXELS:
        limit = f"the limit of {limits.PICTURE_PIXELS:,}"
        raise Refusal(f"{width} x {height} pixels are more than {limit}; use a smaller size")


@contextmanager
def _picture(path: Path) -> Iterator["Image"]:
    from PIL import Image

    # Given a path, Pillow maps an uncompressed TIFF, and garbles one that is to be turned.
    with reading(path, "a PNG, JPEG, TIFF, BMP or GIF picture"), path.open("rb") as file:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file)
        with image:
            _check_pixels(*image.size)
            yield image


def _pages(image: "Image") -> int:
    # The further pictures in a camera's JPEG are previews.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _grey(image: "Image", size: list[int] | None) -> Array:
    from PIL import Image, ImageOps

    # Each step replaces the picture before it, as a camera's takes 100 MB.
    image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        white, values = 1, np.asarray(image)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            raise Refusal(f"row {row}, column {column} is {values[row, column]}; replace it")
    elif image.mode.startswith("I"):
        white, image = 65535, Image.fromarray(np.asarray(image, np.float32))
    else:
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        image = image.convert("RGB")
        white, image = 255, image.convert("F")
    if size:
        image = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
    return np.asarray(np.asarray(image) / np.float32(white))


@contextmanager
def _video(path: Path) -> Iterator[tuple[Any, Any]]:
    import av

    with reading(path, "an MP4, AVI, MOV or MKV clip"), av.open(path.absolute()) as container:
        if not container.streams.video:
            raise Refusal("it holds no moving picture; for sound use kind: audio")
        stream = container.streams.video[0]
        _check_pixels(stream.width, stream.height)
        yield container, stream


def _upright(decoded: Iterator[Any], size: list[int] | None) -> Iterator[Array]:
    from av.video.reformatter import VideoReformatter

    # PyAV's shared one keeps threads for ever, and a forked worker would hang on meeting it.
    scaler = VideoReformatter()
    for frame in decoded:
        turns = round(frame.rotation / 90)
        width, height = size[:: -1 if turns % 2 else 1] if size else (None, None)
        grey = scaler.reformat(frame, width, height, "gray16le", interpolation="AREA").to_ndarray()
        yield np.asarray(np.rot90(grey, turns) / np.float32(65535))
