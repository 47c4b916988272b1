"""What the rules for independent components share: the aim, the prior, and why they fail."""

import math
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.priors import Prior, PriorName, energy_and_score
from negfb_cli.rules.common.rule import Rule
from negfb_cli.rules.common.separability import (
    GAUSSIAN,
    condition,
    explained,
    mean_variance,
    source_kurtosis,
    typical_kurtosis,
    varying,
)
from negfb_cli.rules.common.start import random_rows
from negfb_cli.rules.common.variables import Variable, scratch, weights

OFF_CENTRE = 0.1  # the largest harmless mean of a source, in units of its RMS
CLEAN = 0.9  # the least share of a source's variance that noise may leave recoverable


class SeparatingRule(Rule):
    """A rule whose outputs u = W x should each come to carry one source."""

    suits = "sources"
    metrics: ClassVar[tuple[str, ...]] = ("amari_index", "source_correlation")
    usable_condition: ClassVar[float] = 10.0  # of the mixing, in runs of a usual length

    def default_metrics(self, data: Statistics) -> tuple[str, ...]:
        return self.metrics if data.sources_known else ("output_kurtosis", "output_correlation")

    def components(self, data: Statistics) -> int:
        """How many of the input's principal components the outputs can draw on."""
        return data.rank

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        if not data.sources_known or self.impossible(data):
            return {}
        kept = self.components(data)
        if self.size(data) < min(kept, int(varying(data).sum())):
            return {"amari_index": 0.0}  # Which sources the outputs take is left to chance.
        # No linear map beats the least-squares estimate, which is perfect without noise.
        return {"amari_index": 0.0, "source_correlation": np.sqrt(explained(data, kept))}

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        return self.impossible(data) or self.wrong_tails(data) or self.awkward(data)

    def impossible(self, data: Statistics) -> str | None:
        """Why theory expects no separation, whatever the prior, the rate and the run's length."""
        kept = self.components(data)
        kurtosis = source_kurtosis(data, kept)
        if len(kurtosis) > kept:
            return f"no linear map separates {len(kurtosis)} sources from {kept} dimensions"
        gaussian = np.count_nonzero(np.abs(kurtosis) < GAUSSIAN)
        if gaussian > 1 and self.size(data) > len(kurtosis) - gaussian:
            return f"{gaussian} sources are Gaussian, so nothing tells them from their rotations"
        return None

    def tails(self) -> int:
        """The sign of the excess kurtosis that the rule expects of a source."""
        return 1

    def wrong_tails(self, data: Statistics) -> str | None:
        kept = self.components(data)
        kurtosis, typical = source_kurtosis(data, kept), typical_kurtosis(data, kept)
        if (kurtosis > GAUSSIAN).any() and (kurtosis < -GAUSSIAN).any():
            return (
                f"the sources' excess kurtosis runs from {kurtosis.min():.2g} to "
                f"{kurtosis.max():.2g}, and one prior does not separate both signs; "
                "for pictures and sounds, try preprocess: [difference]"
            )
        if self.tails() * np.sign(typical) > 0 or abs(typical) < GAUSSIAN:
            return None
        tails, prior = ("heavy", "laplace") if typical > 0 else ("light", "quartic")
        return (
            f"it did not separate, because the prior does not suit {tails}-tailed sources "
            f"(excess kurtosis {typical:.2g}); use a rule with prior: {prior}"
        )

    def awkward(self, data: Statistics) -> str | None:
        """What is known to slow or mislead the rule on an input that could be separated."""
        signal = data.signal
        if (signal.mean**2 > OFF_CENTRE**2 * signal.covariance.diagonal()).any():
            return "the input is not centred, and the rule assumes zero mean; use center: true"
        if condition(data) > 1.001 * self.usable_condition:
            return (
                f"the input is ill-conditioned ({condition(data):.3g}, and {self.name} copes "
                f"with about {self.usable_condition:g}); add preprocess: [whiten]"
            )
        if any(source.values().get("order") == "sequential" for source in data.sources):
            return "neighbouring samples may be too alike to average out; try order: random"
        noisy = data.noise_covariance is not None
        if noisy and (explained(data, data.rank)[varying(data)] < CLEAN).any():
            return "the rule has no model of noise, and this much biases it; lower input.noise"
        return None

    def require_rank(self, data: Statistics) -> None:
        """Refuse outputs that could not all be independent."""
        if self.size(data) > data.rank:
            raise Refusal(
                f"{self.name} cannot make {self.size(data)} independent outputs from an input of "
                f"rank {data.rank}; set outputs: {data.rank}, or use eghr",
                "outputs",
            )

    def require_square(self, data: Statistics) -> None:
        """Refuse a W that could not be inverted."""
        if data.rank < data.channels:
            raise Refusal(
                f"{self.name} needs an input of full rank, but these {data.channels} channels "
                f"have rank {data.rank}; add preprocess: [whiten] under input, or use eghr",
                "name",
            )
        if self.size(data) != data.rank:
            raise Refusal(
                f"{self.name} needs a square W, so {data.rank} outputs for this input of "
                f"rank {data.rank}; remove this, or use eghr",
                "outputs",
            )


class PriorRule(SeparatingRule):
    """A separating rule that is built on the slope g of a prior's negative logarithm."""

    prior: PriorName | None = Field(
        None,
        description="laplace or smooth-laplace for heavy tails, quartic or soft-wall for light "
        "ones, or a generalised Gaussian's exponent. Default: chosen from the kurtosis",
    )

    def fitted(self, data: Statistics) -> Self:
        rule = super().fitted(data)
        if self.prior is not None:
            return rule
        heavy = typical_kurtosis(data, self.components(data)) > 0
        return rule.replace(prior="laplace" if heavy else "quartic")

    @property
    def density(self) -> Prior:
        assert self.prior is not None, "chosen in fitted"
        return Prior.named(self.prior)

    def tails(self) -> int:
        return self.density.tails

    def energy(self, outputs: Array) -> Array:
        """E for each sample of outputs [output, sample]."""
        return np.asarray(energy_and_score(outputs, self.density)[0].sum(axis=0))

    def variables(self, data: Statistics) -> dict[str, Variable]:
        m = self.size(data)
        return {"W": weights(output=m, channel=data.channels), "u": scratch(m), "g": scratch(m)}

    def start(self, data: Statistics, rng: np.random.Generator) -> dict[str, Array]:
        return {"W": random_rows(self.size(data), data, rng) / math.sqrt(mean_variance(data))}

    def constants(self, data: Statistics) -> dict[str, float]:
        own = {name: value for name, value in super().constants(data).items() if name != "prior"}
        return own | self.density._asdict()
