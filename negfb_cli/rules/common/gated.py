"""What the two error-gated Hebbian rules share."""

import numpy as np

from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.ica_pace import gradient_pace
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import GAUSSIAN, source_kurtosis


class GatedRule(PriorRule):
    def impossible(self, data: Statistics) -> str | None:
        kurtosis = source_kurtosis(data, data.rank)
        m, light = self.size(data), np.count_nonzero(kurtosis < -GAUSSIAN)
        if light < m < len(kurtosis) and np.isfinite(kurtosis).all():
            return (
                f"with fewer outputs ({m}) than sources ({len(kurtosis)}), blending them lowers "
                "the cost unless they are light-tailed; use an output a source"
            )
        return super().impossible(data)

    def pace(self, data: Statistics) -> Pace:
        # The gate sums the noise of all outputs, which costs a second factor of m.
        m = self.size(data)
        if self.tails() > 0:
            return gradient_pace(data, 0.04 / (m * (m + 2)), 0.2 / m, 10 + m, drag=3)
        return gradient_pace(data, 0.15 / (m * (m + 6)), 0.2 / m, 10 + 3 * m, drag=8)
