"""Plumbley's decorrelating stage: outputs y held down by interneurons z through weights V."""

import math
from abc import abstractmethod
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array, solved
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count, Positive
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.linear import factor, identity_plus_gram, matvec, solve, vecmat
from negfb_cli.kernels.marking import Fields, kernel
from negfb_cli.rules.common.rule import Rule, Size
from negfb_cli.rules.common.settling import Iteration, fastest_eta, iterate
from negfb_cli.rules.common.variables import Variable, scratch, weights

ITERATIONS = 100_000
OVERSHOOT = 4  # how far past its limit I + V V^T may go while learning, with default settling
SETTLED, UNSETTLED = 1e-6, 0.01  # relative errors of y: aimed at by default, and worth blaming

Eta = Annotated[Positive, Field(le=1)]


class FeedbackRule(Rule):
    citation = "Plumbley 1996, Information processing in negative feedback neural networks"
    provenance = "Equations read in the source, which does not give the order of eq. 2's updates."
    mean_field = True

    beta: Positive = Field(1.0, description="The variance that active outputs are held at")
    interneurons: Size | None = Field(None, description="Default: as many as outputs")
    settling: Literal["exact", "sequential", "simultaneous"] = Field(
        "exact", description="Solve for y and z, or iterate eq. 2, y meeting the new or the old z"
    )
    eta_y: Eta | None = Field(None, description="Update factor of eq. 2; default: a safe one")
    eta_z: Eta | None = Field(None, description="Update factor of eq. 2; default: eta_y")
    iterations: Annotated[Count, Field(le=ITERATIONS)] | None = Field(
        None, description="Of eq. 2, for each sample; default: enough to settle to 1e-6"
    )

    @abstractmethod
    def loop_gains(self, data: Statistics) -> Array:
        """The predicted eigenvalues of V V^T, descending."""

    def feedback_shape(self, data: Statistics) -> tuple[int, int]:
        return self.size(data), self.interneurons or self.size(data)

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        if self.settling != "exact":
            return rule._with_settling_chosen(float(self.loop_gains(data)[0]))
        for key in "eta_y", "eta_z", "iterations":
            if getattr(self, key) is not None:
                remedy = "set settling to sequential or simultaneous, or remove this"
                raise Refusal(f"the exact solution does not iterate; {remedy}", key)
        return rule

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m, k = self.feedback_shape(data)
        return {
            "V": weights(output=m, interneuron=k),
            "y": scratch(m),
            "z": scratch(k),
            "loop": scratch(min(m, k), min(m, k)),
            "excitation": scratch(k),
        }

    def constants(self, data: Statistics) -> dict[str, float]:
        # The count is a float so that it is not compiled in, and a sweep of it compiles once.
        settling = self._iteration._asdict() | {"iterations": float(self.iterations or 0)}
        m, k = self.feedback_shape(data)
        method = {"iterated": self.settling != "exact", "narrow": k < m}
        return super().constants(data) | settling | method

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        """Factor I + V V^T, or I + V^T V if few interneurons make that the smaller."""
        if p.iterated:
            return
        if p.narrow:
            _set_identity(net.loop)
            add_column_gram(net.V, net.loop)
        else:
            identity_plus_gram(net.V, net.loop)
        factor(net.loop)

    def settled(self, net: Fields, drive: Array) -> Array:
        """The map to y, given the map to the stage's drive."""
        if self.iterations is not None:
            return self._iteration.response(net.V, drive, self.iterations)
        return solved(np.eye(net.V.shape[-2]) + net.V @ net.V.mT, drive)

    def unsettled(self, data: Statistics) -> str | None:
        """A cause of failure: at the predicted weights, eq. 2 would not reach its equilibrium."""
        if self.iterations is None:
            return None
        gains = self.loop_gains(data)
        if cause := self._unstable(gains[0]):
            return cause
        if (error := self._iteration.shortfall(gains, self.iterations)) > UNSETTLED:
            return (
                f"{self.iterations} iterations leave y {error:.0%} from its equilibrium, which "
                "biases learning; raise iterations, or leave it out"
            )
        return None

    @property
    def _iteration(self) -> Iteration:
        return Iteration(self.settling == "sequential", self.eta_y or 1.0, self.eta_z or 1.0)

    def _with_settling_chosen(self, gain: float) -> Self:
        safe = fastest_eta(self.settling == "sequential", OVERSHOOT * (1 + gain) - 1)
        eta_y = self.eta_y or self.eta_z or float(f"{safe:.3g}")
        rule = self.replace(eta_y=eta_y, eta_z=self.eta_z or eta_y)
        if self.iterations is not None:
            return rule
        if cause := rule._unstable(gain):
            raise Refusal(cause, "eta_y" if self.eta_y else "eta_z")
        contraction = max(rule._iteration.contraction(gain), SETTLED)
        # The equilibrium y is smaller than the drive by 1 + gain, so its error must be too.
        fall = math.log(SETTLED / (1 + gain))
        if fall < ITERATIONS * math.log(contraction):
            limit = f"settling would take more than the limit of {ITERATIONS:,} iterations"
            raise Refusal(f"{limit}; use settling: exact", "settling")
        return rule.replace(iterations=1 + math.ceil(fall / math.log(contraction)))

    def _unstable(self, gain: float) -> str | None:
        if gain < (bound := self._iteration.largest_gain()):
            return None
        return (
            f"eq. 2 cannot settle: with these update factors the eigenvalues of V V^T must stay "
            f"below {bound:.3g}, but learning leads to {gain:.3g}; lower eta_y and eta_z, or leave "
            "them out"
        )


@kernel
def settle(net: Fields, drive: Array, p: Fields) -> None:
    """The equilibrium y = drive - V z, z = V^T y (eq. 3)."""
    if p.iterated:
        iterate(net, drive, p)
    elif p.narrow:
        vecmat(drive, net.V, net.excitation)
        solve(net.loop, net.excitation, net.z)
        inhibit(drive, net.V, net.z, net.y)
    else:
        solve(net.loop, drive, net.y)
        vecmat(net.y, net.V, net.z)


@kernel
def inhibit(drive: Array, V: Array, z: Array, out: Array) -> None:
    """out = drive - V z"""
    matvec(V, z, out)
    for i in range(len(out)):
        out[i] = drive[i] - out[i]


@kernel
def add_column_gram(V: Array, total: Array) -> None:
    """total += V^T V"""
    for row in range(V.shape[0]):
        for i in range(V.shape[1]):
            weight = V[row, i]
            for j in range(V.shape[1]):
                total[i, j] += weight * V[row, j]


@kernel
def _set_identity(A: Array) -> None:
    for i in range(len(A)):
        for j in range(len(A)):
            A[i, j] = 1.0 if i == j else 0.0
