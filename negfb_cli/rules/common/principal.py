"""What the rules that find principal components have in common."""

import math
from collections.abc import Mapping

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
    metrics = ("output_eigenvalues", "weight_eigenvalues", "subspace_error")

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return {"W": weights(output=m, channel=data.channels), "y": scratch(m)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": random_rows(self.size(data), data, rng)}

    def kept(self, data: Statistics) -> Array:
        """The variances of the components that the outputs come to carry."""
        return data.eigenvalues[: self.active_outputs(data)]

    def gap(self, data: Statistics) -> float:
        """The share by which the first dropped component is weaker than the last one kept."""
        last = data.eigenvalues[max(self.active_outputs(data) - 1, 0)]
        # Among equal components any choice is right, so they do not compete.
        weaker = data.eigenvalues[data.eigenvalues < last * (1 - 1e-9)]
        return float(1 - weaker.max(initial=0) / last)

    def require_rank(self, data: Statistics) -> None:
        if self.size(data) > data.rank:
            cause = f"the input has rank {data.rank}, and {self.name} needs a component an output"
            raise Refusal(f"{cause}; ask for at most {data.rank}", "outputs")

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if self.active_outputs(data) and (gap := self.gap(data)) < NARROW_GAP:
            close = f"the last component kept and the next differ by only {100 * gap:.2g}%"
            return f"{close}, and part slowly; give it more steps, or change outputs"
        return None


class OjaRule(PrincipalRule):
    """y = W x and dW = rate (y x^T - K W), where K is made of the entries of y y^T."""

    def variables(self, data: Statistics) -> dict[str, Variable]:
        return super().variables(data) | {"error": scratch(data.channels)}

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        return orthonormal_limit(self.size(data), data)

    def pace(self, data: Statistics) -> Pace:
        total, kept = data.eigenvalues.sum(), self.kept(data)
        rate = 0.1 / total
        # The decay is cubic in W, so one outlier or a long starting row can set off a blow-up.
        mild = not self.init and not data.signal.recorded.any() and all(data.signal.kurtosis <= 0)
        return Pace(
            {"W": rate},
            relaxation=rate * kept[-1] * max(self.gap(data), NARROW_GAP),
            sizes=None if mild else {"W": math.sqrt(len(kept))},
            headroom=3 * total / kept[0],
        )

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        if (product := rates["W"] * data.eigenvalues[0]) > 0.5:
            return f"rate x largest input variance is {product:.3g}, and must be well below 1"
        return super().diagnose(data, rates)


def orthonormal_limit(outputs: int, data: Statistics) -> dict[str, Array | float]:
    """The metrics of orthonormal rows that span the principal subspace."""
    return {
        "output_eigenvalues": padded(data.eigenvalues, outputs),
        "weight_eigenvalues": padded(np.ones(data.rank), outputs),
        "subspace_error": 0.0,
    }


def ordered_limit(outputs: int, data: Statistics) -> dict[str, Array | float]:
    """The same, where the rows are the eigenvectors in order."""
    variances = padded(data.eigenvalues, outputs)
    return orthonormal_limit(outputs, data) | {"output_variances": variances}


@kernel
def deflate(error: Array, y: float, row: Array) -> None:
    """Take one output's reconstruction, y row, from what is left of the input."""
    for j in range(len(error)):
        error[j] -= y * row[j]
