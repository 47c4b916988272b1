"""What every learning rule provides."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from negfb_cli.base import limits
from negfb_cli.base.arrays import Array
from negfb_cli.base.catalogue import Catalogue
from negfb_cli.base.paths import File
from negfb_cli.base.refusal import Refusal
from negfb_cli.base.settings import Count, NonNegative, Settings
from negfb_cli.inputs.settings import InputSettings
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.kernels.marking import Fields
from negfb_cli.rules.common.start import Start
from negfb_cli.rules.common.variables import Variable

Size = Annotated[Count, Field(le=limits.CHANNELS)]


class Pace(NamedTuple):
    """What the policy for automatic rates needs to know of a rule on an input."""

    rates: dict[str, float]  # for each matrix, the fastest that is safe sample by sample
    # The share of the slowest error that one step at those rates removes. None: take the rates
    # as they are, with no decay and no clip.
    relaxation: float | None = None
    sizes: dict[str, float] | None = None  # Frobenius norms to clip against; None for no clip
    headroom: float = 10.0  # how many times faster the exact mean update could safely go


class Rule(Settings):
    """A learning rule with its parameters. A subclass's docstring is shown by `negfb list`.

    `data` is always the input as the rule sees it, after any preprocessing. In the three kernels,
    `net` has the rule's variables, `p` its constants and `rate` a rate for each learned matrix.
    """

    name: ClassVar[str]
    citation: ClassVar[str] = ""
    provenance: ClassVar[str] = ""  # how far the equations were checked against that source
    local: ClassVar[bool] = True  # a synapse needs only its two neurons and global signals
    batches: ClassVar[bool] = True
    mean_field: ClassVar[bool] = False  # true where the update is quadratic in x
    linear: ClassVar[bool] = True  # whether `filter` means anything
    # True where a step has one matvec(W, x) and then one hebb(W, pre=x), and no other use of W or
    # x. Large networks then run on matrix products, and clipping is cheap.
    feedforward: ClassVar[bool] = False
    suits: ClassVar[str | None] = None  # the kind of input on which automatic rates converge
    metrics: ClassVar[tuple[str, ...]] = ("output_eigenvalues", "weight_eigenvalues")

    outputs: Size | None = Field(
        None, description="Default: as many as channels, where the rule leaves it open"
    )
    init: dict[str, Start] | File = Field(
        {}, description="Per matrix, a matrix or a recipe; or a result file to continue from"
    )
    weight_noise: NonNegative = Field(
        0.0, description="Standard deviation of noise added to every weight after each update"
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        RULES.add(cls)

    def size(self, data: Statistics) -> int:
        """The number of outputs."""
        return self.outputs or data.channels

    def adapted(self, input: InputSettings) -> InputSettings:
        """The input with whatever it takes from the rule, such as the length of a step."""
        return input

    def default_metrics(self, data: Statistics) -> tuple[str, ...]:
        return self.metrics

    def fitted(self, data: Statistics) -> Self:
        """Refuse an input that the rule cannot run on, and choose parameters left open."""
        if data.landscape is not None:
            raise Refusal(f"{self.name} learns from input.sources, not a landscape", "name")
        return self

    @abstractmethod
    def variables(self, data: Statistics) -> dict[str, Variable]: ...

    @abstractmethod
    def start(self, data: Statistics, rng: np.random.Generator) -> Mapping[str, Array | float]:
        """Default starting values. Variables that are left out start at zero."""

    def constants(self, data: Statistics) -> dict[str, float]:
        """The fields of `p`: by default, the parameters that are numbers."""
        own = {name: value for name, value in self.values().items() if name not in _COMMON}
        return {name: value for name, value in own.items() if isinstance(value, int | float)}

    @staticmethod
    def prepare(net: Fields, p: Fields) -> None:
        """A kernel run before each update, for work that depends on the weights alone."""

    @staticmethod
    @abstractmethod
    def step(net: Fields, x: Array, p: Fields, rate: Fields) -> None:
        """The kernel that responds to one sample and learns from it."""

    @staticmethod
    def finish(net: Fields, p: Fields) -> None:
        """A kernel run after each update, for bounds, normalisation and running means."""

    def filter(self, net: Fields) -> Array:
        """The linear maps from input to output, for a stack of states."""
        return np.asarray(net.W)

    def predict(self, data: Statistics) -> dict[str, Array | float]:
        """The limit that theory gives, by metric. The verdict is based on these."""
        return {}

    def active_outputs(self, data: Statistics) -> int:
        """How many directions of the output theory expects to carry variance."""
        return min(self.size(data), data.rank)

    def cost(self, net: Fields, data: Statistics) -> Array:
        """The objective that the rule descends, for a stack of states, if it has one."""
        raise NotImplementedError

    @property
    def has_cost(self) -> bool:
        return type(self).cost is not Rule.cost

    def pace(self, data: Statistics) -> Pace:
        """What automatic rates need."""
        raise Refusal(f"{self.name} has no automatic rate; give one", "schedule.rate")

    def diagnose(self, data: Statistics, rates: Mapping[str, float]) -> str | None:
        """A reason, known from theory, why learning would miss its prediction here."""
        return None


_COMMON = ("outputs", "init", "weight_noise")
RULES: Catalogue[Rule] = Catalogue("rule", "negfb_cli.rules", "name")
