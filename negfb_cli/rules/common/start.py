"""Starting weights: the recipes of `rule.init`, and the usual default."""

from typing import Literal

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, orthonormal
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Number, Settings
from negfb_cli.inputs.matrix import Matrix, read_matrix
from negfb_cli.inputs.statistics import Statistics


class Recipe(Settings):
    kind: Literal["normal", "identity", "uniform", "constant"] = Field(
        description="Entries N(0, 1), the identity, entries in (0, 1), or entries of 1"
    )
    scale: Number = Field(1.0, description="What they are multiplied by")


Start = Recipe | Matrix


def starting_value(start: Start, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    if not isinstance(start, Recipe):
        matrix = read_matrix(start)
        if matrix.shape != np.atleast_2d(np.empty(shape)).shape:
            given, needed = (" x ".join(map(str, each or [1])) for each in (matrix.shape, shape))
            raise Refusal(f"the matrix is {given}, but this network needs {needed}")
        return matrix.reshape(shape)
    match start.kind:
        case "normal":
            return start.scale * rng.standard_normal(shape)
        case "uniform":
            return start.scale * rng.random(shape)
        case "identity" if len(shape) != 2:
            raise Refusal("only a matrix can start as the identity", "kind")
        case "identity":
            return start.scale * np.eye(shape[0], shape[1])
    return np.full(shape, start.scale)


def random_rows(outputs: int, data: Statistics, rng: np.random.Generator) -> Array:
    """Random rows inside the range of the input's covariance; orthonormal if there is room."""
    if data.rank == data.channels:
        return orthonormal(rng, outputs, data.rank)
    return np.asarray(orthonormal(rng, outputs, data.rank) @ data.eigenvectors[:, : data.rank].T)
