"""Whether a run did what theory predicts, and if not, why."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from negfb_cli.base.arrays import Array
from negfb_cli.base.refusal import Refusal
from negfb_cli.engine.plan import Plan, Stage
from negfb_cli.engine.rates import automatic
from negfb_cli.metrics.metric import Snapshots
from negfb_cli.spec.yaml12 import to_text

RESTLESS = 0.3  # a movement, relative to the weights, too large for a state at rest
STILL = 1e-4
STRAIGHT = 0.7  # distance over path length, above which movement is drift and not noise


class Verdict(NamedTuple):
    """`reached`, `moving`, `elsewhere`, `diverged`, or `unpredicted` where theory is silent."""

    word: str
    cause: str = ""


def judge(stage: Stage, states: Snapshots) -> Verdict:
    """`states` holds the run's first state, and then its last few."""
    missed = _missed(stage, states)
    distance, straightness = _movement(stage, states)
    if stage.expectations and not missed and distance < RESTLESS:
        return Verdict("reached")
    motion = ""
    if distance > STILL and straightness > STRAIGHT:
        motion = "the weights are still drifting; give it more steps"
    elif not distance < RESTLESS:
        motion = "the weights do not come to rest; lower the rate"
    known = stage.rule.diagnose(stage.input.seen, stage.pacing.rates)
    if not stage.expectations:
        return Verdict("unpredicted", "; ".join(filter(None, [motion, known])))
    if motion:
        return Verdict("moving", known or motion)
    guess = "the rate may be too high to settle closer, or the run too short to leave a plateau"
    return Verdict("elsewhere", known or f"{' and '.join(missed)} missed the prediction; {guess}")


def explain_divergence(plan: Plan, stage: Stage, step: int) -> Verdict:
    cause = f"the state stopped being finite after step {step:,}"
    if known := stage.rule.diagnose(stage.input.seen, stage.pacing.rates):
        cause += f"; {known}"
    if stage.phase.rate is not None:
        with suppress(Refusal):
            safe = automatic(
                stage.rule, stage.input.seen, plan.settings.schedule, stage.phase.steps
            )
            advice = to_text(safe.as_settings(), inline=True)[1:-1]
            cause += f"; try {advice}, or leave the rate out"
    return Verdict("diverged", cause)


def _missed(stage: Stage, states: Snapshots) -> list[str]:
    """The metrics that are off both at the end and, as a constant rate jitters, on average."""
    missed = []
    for metric, predicted in stage.expectations.items():
        values = metric.judged(states)
        candidates = values[-1], values[1:].mean(axis=0)
        if not any(metric.error(v, predicted, values[0]) <= metric.tolerance for v in candidates):
            missed.append(metric.name)
    return missed


def _movement(stage: Stage, states: Snapshots) -> tuple[float, float]:
    """How far the network's map strayed from where it ended, and how straight its path was."""
    if not stage.rule.linear:
        return 0.0, 0.0
    maps: Array = stage.rule.filter(states.net)
    first, tail = maps[0], maps[1:]
    distances: Any = np.linalg.matrix_norm(tail - tail[-1])
    path = np.linalg.matrix_norm(np.diff(tail, axis=0)).sum()
    # A map that dies away is at rest once it is small beside its start.
    size = max(np.linalg.matrix_norm(tail[-1]), np.linalg.matrix_norm(first) / 100)
    return float(distances.max() / size), float(distances[0] / path)
