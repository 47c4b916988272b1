"""The mean, covariance and kurtosis of all the rows of a recording."""

import functools
from typing import NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.progress import progress
from negfb_cli.inputs.files.cache import remembered
from negfb_cli.inputs.files.recording import Recording

PILOT_ROWS = 255


class Moments(NamedTuple):
    mean: Array
    spread: Array  # the covariance about the mean
    kurtosis: Array  # excess; NaN for a constant


@functools.lru_cache(maxsize=8)
def moments(recording: Recording) -> Moments:
    if recording.small:
        return _measured(recording)
    return Moments(**remembered(f"{recording.key}.moments", lambda: _measured(recording)._asdict()))


@np.errstate(all="ignore")
def _measured(recording: Recording) -> Moments:
    # Sums are taken about a typical value, so a large mean costs no digits and a constant
    # column has exactly no variance.
    pilot = np.linspace(0, recording.length - 1, PILOT_ROWS).astype(np.int64)
    typical = np.median(recording.rows(pilot), axis=0)
    products, powers = np.zeros((recording.width,) * 2), np.zeros((3, recording.width))
    with progress("Measuring the data", recording.length) as report:
        for start, rows in recording.chunks():
            rows -= typical
            products += rows.T @ rows
            ones, squares = np.ones(len(rows)), rows * rows
            powers[0] += ones @ rows
            powers[1] += ones @ np.multiply(rows, squares, out=rows)
            powers[2] += ones @ np.square(squares, out=squares)
            report(start)
    products /= recording.length
    (first, third, fourth), second = powers / recording.length, products.diagonal()
    spread = products - np.outer(first, first)
    central = fourth - 4 * first * third + 6 * first**2 * second - 3 * first**4
    return Moments(typical + first, spread, central / spread.diagonal() ** 2 - 3)
