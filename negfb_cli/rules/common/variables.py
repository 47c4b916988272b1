"""The state that a rule declares. Its kernels see each variable as a field of `net`."""

from typing import Literal, NamedTuple


class Variable(NamedTuple):
    role: Literal["weights", "memory", "scratch", "normal", "uniform"]
    shape: tuple[int, ...]
    axes: tuple[str, ...] = ()

    @property
    def kept(self) -> bool:
        """Whether it outlasts a step. Such variables are stored, and must stay finite."""
        return self.role in ("weights", "memory")


def weights(**axes: int) -> Variable:
    """A matrix that is learned at a rate of its own, such as weights(output=2, channel=4)."""
    return Variable("weights", tuple(axes.values()), tuple(axes))


def memory(**axes: int) -> Variable:
    """A number or array that the rule keeps up itself: a trace, a running mean, a tally."""
    return Variable("memory", tuple(axes.values()), tuple(axes))


def scratch(*shape: int) -> Variable:
    """Working space, such as the activities of one step."""
    return Variable("scratch", shape)


def normal(*shape: int) -> Variable:
    """Standard normal numbers, drawn afresh before every update."""
    return Variable("normal", shape)


def uniform(*shape: int) -> Variable:
    """Numbers in (0, 1), drawn afresh before every update."""
    return Variable("uniform", shape)
