"""The variance of each output, which shows whether the outputs are in order."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.metrics.metric import Snapshots
from negfb_cli.metrics.spectra import OutputEigenvalues


class OutputVariances(OutputEigenvalues):
    """The diagonal of the output covariance F C F^T, output by output."""

    name = "output_variances"
    axes = ("output",)
    tolerance = 0.05  # A mixture of neighbours errs only by the gap between them.

    def measure(self, snapshots: Snapshots) -> Array:
        return np.array(snapshots.output_covariance.diagonal(0, 1, 2))
