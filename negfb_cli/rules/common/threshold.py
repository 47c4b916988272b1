"""What networks that switch a component on above a threshold variance have in common."""

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.rule import Rule
from negfb_cli.rules.common.start import starting_value

NEAR = 0.05


def count_above(data: Statistics, threshold: float, room: int) -> int:
    """How many components a network with room for so many switches on."""
    return min(room, int(np.sum(data.eigenvalues > threshold)))


def margin(data: Statistics, threshold: float, room: int) -> float:
    """The least relative distance between a component and what it must pass or stay below.

    The slowest error decays in proportion to it. It is taken as at least NEAR, because rates that
    waited for a tie to be decided would be too high for everything else.
    """
    values = np.append(data.eigenvalues, 0.0)
    active = count_above(data, threshold, room)
    distances = [] if active == room else [1 - values[active] / threshold]
    if active:
        distances.append(1 - max(values[active], threshold) / values[active - 1])
    return float(max(min(distances), NEAR))


def near_threshold(data: Statistics, threshold: float, room: int, name: str) -> str | None:
    """A cause of slow convergence: a component that is barely on or barely off."""
    candidates: Array = data.eigenvalues[:room]
    nearest = candidates[np.abs(candidates - threshold).argmin()]
    if abs(nearest - threshold) > NEAR * threshold:
        return None
    return (
        f"an input variance, {nearest:.4g}, lies within {NEAR:.0%} of the threshold {name} = "
        f"{threshold:.4g}, where the time to converge grows without bound; move {name} or give it "
        "more steps"
    )


def starved_start(rule: Rule, data: Statistics, active: int) -> str | None:
    """A cause of failure: Hebbian learning with decay cannot raise the rank of a loop's weights."""
    if rule.weight_noise or not isinstance(rule.init, dict):
        return None
    variables = rule.variables(data)
    for name, start in rule.init.items():
        matrix = starting_value(start, variables[name].shape, np.random.default_rng(0))
        if (rank := np.linalg.matrix_rank(matrix)) < active:
            return (
                f"{name} starts at rank {rank} and cannot gain rank, but needs rank {active}; "
                f"start it at random, or add weight_noise"
            )
    return None
