"""The `input` section of a spec."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import NonNegative, Settings, as_list
from negfb_cli.inputs.landscapes import Landscape
from negfb_cli.inputs.mixing import Mixing
from negfb_cli.inputs.source import SOURCES, Source

AnySource = Annotated[Source, PlainValidator(SOURCES.validate)]


class InputSettings(Settings):
    sources: Annotated[list[AnySource], BeforeValidator(as_list)] = Field(
        [], description="One source or a list of them, stacked in order"
    )
    mixing: Mixing | None = Field(None, description="A matrix [channel, source], or a recipe")
    noise: NonNegative = Field(0.0, description="Variance of white Gaussian noise on each channel")
    preprocess: Annotated[list[Literal["difference", "whiten"]], BeforeValidator(as_list)] = Field(
        [], description="Steps applied for learning only"
    )
    landscape: Landscape | None = Field(None, description="For search rules, in place of sources")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.landscape is None and not self.sources:
            raise Refusal("missing; for example {kind: gaussian, variances: [2, 1]}", "sources")
        if self.landscape and (self.sources or self.mixing or self.noise or self.preprocess):
            raise Refusal("a landscape stands alone; remove the input's other keys", "landscape")
        if self.preprocess not in ([], ["difference"], ["whiten"], ["difference", "whiten"]):
            raise Refusal("name each step once, and difference before whiten", "preprocess")
        return self
