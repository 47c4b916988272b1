"""A matrix in a spec: inline rows, or a file."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.paths import File
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Number


def _rectangular(rows: list[list[float]]) -> list[list[float]]:
    if len({len(row) for row in rows}) > 1:
        raise Refusal("the rows differ in length; give each the same number of values")
    return rows


Row = Annotated[list[Number], Field(min_length=1)]
Rows = Annotated[list[Row], Field(min_length=1), AfterValidator(_rectangular)]
Matrix = Rows | File


def read_matrix(matrix: Matrix) -> Array:
    return np.load(matrix) if isinstance(matrix, Path) else np.array(matrix, dtype=float)
