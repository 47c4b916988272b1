"""What one run hands over to be stored."""

from dataclasses import dataclass
from typing import Any, Literal

from negfb_cli.base.arrays import Labelled

Status = Literal["done", "diverged", "partial", "pending"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished run, or the checkpoint of one that is `partial`.

    `arrays` is keyed by path in the result file, such as "curves/step" or "final/W", and lacks the
    axis `run`. A partial run also has arrays under "resume/", which results need not keep.
    """

    status: Status
    steps_done: int
    verdict: str
    cause: str  # a sentence on why the verdict is not `reached`, or empty
    chosen: dict[str, Any]  # settings that were left to the tool, by dotted path
    arrays: dict[str, Labelled]
