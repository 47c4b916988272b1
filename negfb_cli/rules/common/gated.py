"""What the two error-gated Hebbian rules share."""

import numpy as np

from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.ica_pace import gradient_pace
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import GAUSSIAN, source_kurtosis, typical_kurtosis

LAPLACE_KURTOSIS = 3.0
MANY_OUTPUTS = 24


class GatedRule(PriorRule):
    """A rule whose Hebbian changes are all multiplied by one error in the outputs' energy."""

    def impossible(self, data: Statistics) -> str | None:
        kurtosis = source_kurtosis(data, data.rank)
        m, light = self.size(data), np.count_nonzero(kurtosis < -GAUSSIAN)
        if light < m < len(kurtosis) <= data.rank and np.isfinite(kurtosis).all():
            return (
                f"with fewer outputs ({m}) than sources ({len(kurtosis)}), blending them lowers "
                "the cost unless they are light-tailed; use an output a source"
            )
        return super().impossible(data)

    def awkward(self, data: Statistics) -> str | None:
        m, kurtosis = self.size(data), typical_kurtosis(data, data.rank)
        if m < data.rank and self.tails() > 0:
            return (
                f"with fewer outputs ({m}) than the input's rank ({data.rank}), blending in noise "
                f"or other sources lowers the cost; set outputs: {data.rank}, or use cascade"
            )
        if general := super().awkward(data):
            return general
        if kurtosis > 2 * LAPLACE_KURTOSIS:
            return (
                f"tails this heavy (excess kurtosis {kurtosis:.3g}) can mislead this rule into "
                "repeating or blending sources; amari is safer"
            )
        if m >= MANY_OUTPUTS:
            return (
                f"the gate sums the noise of {m} outputs, so this rule needs a low rate and "
                f"of the order of {100 * m**3:.0e} samples; amari needs far fewer"
            )
        return None

    def pace(self, data: Statistics) -> Pace:
        # The gate sums the noise of all outputs, which costs a second factor of m.
        m = self.size(data)
        if self.tails() <= 0:
            return gradient_pace(data, 0.15 / (m * (m + 6)), 0.2 / m, 10 + 3 * m, drag=8)
        # Sparser sources bear a higher rate, and need its noise to leave false minima.
        heat = float(np.clip(typical_kurtosis(data, data.rank) / LAPLACE_KURTOSIS, 1, 4))
        return gradient_pace(data, heat * 0.04 / (m * (m + 2)), 0.2 / m, heat**2 * (10 + m), drag=3)
