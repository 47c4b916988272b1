"""Panels made of pictures: `tiles` of weights, and `media`."""

import math

import numpy as np

from negfb_cli.base.refusal import Refusal
from negfb_cli.report.drawing import style
from negfb_cli.report.drawing.maps import first_run
from negfb_cli.report.drawing.sheet import Sheet

MOST_TILES = 256


def draw_tiles(sheet: Sheet) -> None:
    (quantity,) = sheet.quantities()
    rows = np.atleast_2d(first_run(sheet, quantity))
    rows = rows.reshape(-1, rows.shape[-1])
    height, width = sheet.panel.shape or (math.isqrt(rows.shape[1]),) * 2
    if height * width != rows.shape[1]:
        raise Refusal(f"rows of {rows.shape[1]} values are no {height} x {width} tiles; give shape")
    if len(rows) > MOST_TILES:
        sheet.note(f"the first {MOST_TILES} of {len(rows):,} rows")
    rows = rows[:MOST_TILES]
    # Each row has its own contrast, but one that has died away stays blank.
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows = rows / (np.maximum(peaks, peaks.max() / 20) if peaks.any() else 1)
    aspect = sheet.width / style.PANEL_HEIGHT * height / width
    across = min(len(rows), math.ceil(math.sqrt(len(rows) * aspect)))
    if (side := math.isqrt(len(rows))) ** 2 == len(rows) and aspect < 1.5:
        across = side
    down = math.ceil(len(rows) / across)
    mosaic = np.full((down * across, height + 1, width + 1), np.nan)
    mosaic[: len(rows), :height, :width] = rows.reshape(-1, height, width)
    picture = np.block([list(row) for row in mosaic.reshape(down, across, height + 1, width + 1)])
    signed = rows.min() < -0.05
    sheet.note(f"each row scaled to its peak; zero is {'grey' if signed else 'black'}")
    low = -1 if signed else 0
    sheet.ax.imshow(picture[:-1, :-1], cmap="gray", vmin=low, vmax=1, interpolation="nearest")
    _bare(sheet)
    sheet.label(f"rows of {quantity.of}", "")


def draw_media(sheet: Sheet) -> None:
    raise Refusal("not yet")


def _bare(sheet: Sheet) -> None:
    sheet.ax.set(xticks=[], yticks=[], frame_on=False, anchor="NW")
    sheet.categorical |= {"x", "y"}
