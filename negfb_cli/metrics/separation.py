"""How well the outputs recover known sources."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.input import Input
from negfb_cli.metrics.metric import Metric, Snapshots
from negfb_cli.rules.common.rule import Rule


class Separation(Metric):
    def unsuitable(self, rule: Rule, input: Input) -> str | None:
        if not input.raw.sources_known:
            return "the data came already mixed, so its sources are unknown"
        return super().unsuitable(rule, input)


class AmariIndex(Separation):
    """Amari's index of F x mixing: 0 is separated, 1 the worst."""

    name = "amari_index"

    def measure(self, snapshots: Snapshots) -> Array:
        p = np.abs(snapshots.data.source_gains(snapshots.filter))
        rows = (p.sum(-1) / p.max(-1) - 1).mean(-1) / (p.shape[-1] - 1)
        return np.asarray((rows + (p.sum(-2) / p.max(-2) - 1).mean(-1) / (p.shape[-2] - 1)) / 2)


class SourceCorrelation(Separation):
    """For each source, the absolute correlation with its output after one-to-one matching."""

    name = "source_correlation"
    axes = ("source",)

    def measure(self, snapshots: Snapshots) -> Array:
        S = snapshots.data.signal.covariance
        c = np.abs(snapshots.data.source_gains(snapshots.filter) @ S) / np.sqrt(S.diagonal())
        return np.asarray(
            (c / np.sqrt(snapshots.output_covariance.diagonal(0, 1, 2))[..., None]).max(-2)
        )
