"""What the rules that find principal components have in common."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from negfb_cli.base.arrays import Array, padded
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.marking import kernel
from negfb_cli.rules.common.rule import Pace, Rule
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights

NARROW_GAP = 0.05


class PrincipalRule(Rule):
    """Its outputs come to span the input's leading components."""

    suits = "spectrum"
    mean_field = True
    metrics: ClassVar[tuple[str, ...]] = (
        "output_eigenvalues",
        "weight_eigenvalues",
        "subspace_error",
    )
    ordered: ClassVar[bool] = False  # whether output i comes to carry component i

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return {"W": weights(output=m, channel=data.channels), "y": scratch(m)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": random_rows(self.size(data), data, rng)}

    def kept(self, data: Statistics) -> Array:
        """The variances of the components that the outputs come to carry."""
        return data.eigenvalues[: self.active_outputs(data)]

    def default_metrics(self, data: Statistics) -> tuple[str, ...]:
        return (*self.metrics, "output_variances") if self.ordered else self.metrics

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        """By default, the limit of orthonormal rows."""
        m, variances = self.size(data), padded(data.eigenvalues, self.size(data))
        return {
            "output_eigenvalues": variances,
            "weight_eigenvalues": padded(np.ones(data.rank), m),
            "subspace_error": 0.0,
            **({"output_variances": variances} if self.ordered else {}),
        }

    def gap(self, data: Statistics) -> float:
        """The least relative difference between two components that must be told apart."""
        kept = self.kept(data)
        ratios = data.eigenvalues / (kept if self.ordered else kept[-1:])[:, None]
        # Among equal components any choice is right, so they do not compete.
        return float(1 - ratios.max(initial=0, where=ratios < 1 - 1e-9))

    def resolvable_gap(self, data: Statistics) -> float:
        """The gap to set the pace by. Waiting on a near tie would keep the rate too high."""
        return max(self.gap(data), NARROW_GAP)

    def clipping(self, data: Statistics, sizes: dict[str, float]) -> dict[str, float] | None:
        """Clipping halves the speed, so it is kept for outliers and starts of unknown size."""
        light_tails = not data.signal.recorded.any() and all(data.signal.kurtosis <= 0)
        return None if light_tails and not self.init else sizes

    def require_rank(self, data: Statistics) -> None:
        if self.size(data) > data.rank:
            cause = f"the input has rank {data.rank}, and {self.name} needs a component an output"
            raise Refusal(f"{cause}; ask for at most {data.rank}", "outputs")

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if (gap := self.gap(data)) < NARROW_GAP:
            close = f"two components that it must tell apart differ by only {100 * gap:.2g}%"
            return f"{close}; give it more steps"
        return None


class OjaRule(PrincipalRule):
    """y = W x and dW = rate (y x^T - K W), where K is made of the entries of y y^T."""

    def variables(self, data: Statistics) -> dict[str, Variable]:
        return super().variables(data) | {"error": scratch(data.channels)}

    def pace(self, data: Statistics) -> Pace:
        total, kept = data.eigenvalues.sum(), self.kept(data)
        rate = 0.1 / total
        return Pace(
            {"W": rate},
            relaxation=rate * kept[-1] * self.resolvable_gap(data),
            sizes=self.clipping(data, {"W": math.sqrt(len(kept))}),
            headroom=3 * total / kept[0],
        )

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if (product := rates["W"] * data.eigenvalues[0]) > 0.5:
            return f"rate x largest input variance is {product:.3g}, and must be well below 1"
        return super().diagnose(data, rates)


@kernel
def deflate(error: Array, y: float, row: Array) -> None:
    """Take one output's reconstruction, y row, from what is left of the input."""
    for j in range(len(error)):
        error[j] -= y * row[j]
