"""How a run's updates are computed. Every choice gives the same numbers, up to rounding."""

from typing import NamedTuple

from negfb_cli.base import limits
from negfb_cli.base.refusal import Refusal
from negfb_cli.engine.layout import Changes
from negfb_cli.inputs.statistics import Statistics
from negfb_cli.rules.common.rule import Rule
from negfb_cli.spec.schedule import Schedule

ONLINE_PANEL = 64
# From where BLAS beats the plain loop: sample by sample, once W has outgrown the CPU's L2 cache.
PANEL_WEIGHTS, PANEL_CHANNELS = 2**17, 256
PANEL_BATCH, PANEL_BATCH_WEIGHTS = 16, 2**14


class Mode(NamedTuple):
    batch: int  # samples in an update
    same_samples: bool = False  # every update takes the first batch, as in the mean field
    clipped: bool = False
    noisy: bool = False
    panel: int = 0  # if not 0, samples go to BLAS this many at a time


def choose_mode(rule: Rule, data: Statistics, schedule: Schedule, clipped: bool) -> Mode:
    if schedule.mean_field and not rule.mean_field:
        remedy = "use a large batch_size instead" if rule.batches else "remove this"
        raise Refusal(f"{rule.name} has no exact mean update; {remedy}", "schedule.mean_field")
    if schedule.batch_size > 1 and not rule.batches:
        raise Refusal(f"{rule.name} runs sample by sample only; remove this", "schedule.batch_size")
    if schedule.batch_size * data.channels > limits.BATCH_VALUES:
        message = f"batch_size x channels is more than the limit of {limits.BATCH_VALUES:,}"
        raise Refusal(message, "schedule.batch_size")
    batch = data.channels if schedule.mean_field else schedule.batch_size
    mode = Mode(batch, schedule.mean_field, clipped, noisy=rule.weight_noise > 0)
    return mode._replace(panel=panel_length(rule, data, mode))


def choose_changes(rule: Rule, mode: Mode, learned: list[str]) -> Changes:
    if mode.batch == 1 and not mode.clipped:
        return "direct"
    # Where one `hebb` is the whole update, its size is known before it is made.
    return "clipped" if mode.batch == 1 and rule.feedforward and learned == ["W"] else "summed"


def panel_length(rule: Rule, data: Statistics, mode: Mode) -> int:
    weights = rule.size(data) * data.channels
    if not rule.feedforward:
        return 0
    if mode.batch > 1:
        large = mode.batch >= PANEL_BATCH and weights >= PANEL_BATCH_WEIGHTS
        return mode.batch if large else 0
    # W lags behind inside a panel, so nothing else may touch it.
    untouched = not mode.clipped and not mode.noisy and type(rule).finish is Rule.finish
    large = weights >= PANEL_WEIGHTS and data.channels >= PANEL_CHANNELS
    return ONLINE_PANEL if untouched and large else 0
