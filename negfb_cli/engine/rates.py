"""The rate, decay and clip of a phase: as stated, or by the one policy for automatic rates."""

from typing import NamedTuple

from negfb_cli.base.refusal import Refusal, suggestion
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.rule import Rule
from negfb_cli.spec.schedule import Decay, Geometric, Schedule

TIME_CONSTANTS = 50  # of the slowest error in a run; a faster rate would only add noise
CLIP_SHARE = 0.3
ANNEALING = Geometric.model_construct(kind="geometric", after=0.5, to=0.02)


class Rates(NamedTuple):
    rates: dict[str, float]
    decay: Decay | None
    clip: dict[str, float] | None


def automatic(rule: Rule, data: Statistics, schedule: Schedule, steps: int) -> Rates:
    """As fast as is safe, but no faster than the run's length calls for; then annealed."""
    pace = rule.pace(data)
    if pace.relaxation is None:
        return Rates(pace.rates, None, None)
    if schedule.mean_field:
        speed, decay = pace.headroom, None
    else:
        safe = min(schedule.batch_size, pace.headroom)
        speed, decay = min(safe, TIME_CONSTANTS / (steps * pace.relaxation)), ANNEALING
    rates = {name: _rounded(rate * speed) for name, rate in pace.rates.items()}
    clip = pace.sizes and {name: _rounded(CLIP_SHARE * size) for name, size in pace.sizes.items()}
    return Rates(rates, decay, clip or None)


def per_matrix(given: float | dict[str, float], names: list[str], key: str) -> dict[str, float]:
    if not names:
        raise Refusal("this rule sets its own pace; remove this", key)
    if not isinstance(given, dict):
        return dict.fromkeys(names, given)
    for name in given:
        if name not in names:
            raise Refusal(f"unknown matrix; {suggestion(name, names)}", f"{key}.{name}")
    if missing := [name for name in names if name not in given]:
        raise Refusal(f"name every matrix; add {' and '.join(missing)}", key)
    return {name: given[name] for name in names}


def _rounded(value: float) -> float:
    """Short enough to be read in the run table and typed into a spec."""
    return float(f"{value:.3g}")
