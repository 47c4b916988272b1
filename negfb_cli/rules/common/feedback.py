"""Plumbley's decorrelating stage: outputs y held down by interneurons z through weights V."""

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, solved
from negfb_cli.base.settings import Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import factor, identity_plus_gram, solve, vecmat
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.rules.common.rule import Rule, Size
from negfb_cli.rules.common.variables import Variable, scratch, weights


class FeedbackRule(Rule):
    citation = "Plumbley 1996, Information processing in negative feedback neural networks"
    provenance = "Equations read in the source."
    mean_field = True

    beta: Positive = Field(1.0, description="The variance that active outputs are held at")
    interneurons: Size | None = Field(None, description="Default: as many as outputs")

    def feedback_shape(self, data: Statistics) -> tuple[int, int]:
        return self.size(data), self.interneurons or self.size(data)

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m, k = self.feedback_shape(data)
        return {
            "V": weights(output=m, interneuron=k),
            "y": scratch(m),
            "z": scratch(k),
            "loop": scratch(m, m),
        }

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        identity_plus_gram(net.V, net.loop)
        factor(net.loop)

    def settled(self, net: Fields, drive: Array) -> Array:
        """The map to y, given the map to the stage's drive."""
        return solved(np.eye(net.V.shape[-2]) + net.V @ net.V.mT, drive)


@kernel
def settle(net: Fields, drive: Array, p: Fields) -> None:
    """The equilibrium y = drive - V z, z = V^T y (eq. 3)."""
    solve(net.loop, drive, net.y)
    vecmat(net.y, net.V, net.z)
