"""What the two error-gated Hebbian rules share."""

import numpy as np

from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.ica import PriorRule
from negfb_cli.rules.common.rule import Pace
from negfb_cli.rules.common.separability import GAUSSIAN, mean_variance, source_kurtosis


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
        v = mean_variance(data)
        return Pace({"W": 0.004 / self.size(data) / v}, 0.00003 / self.size(data), {"W": v**-0.5})
