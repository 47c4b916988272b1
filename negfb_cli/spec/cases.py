"""The cases of a spec, each with the grid of its sweep."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from negfb_cli.base.refusal import Refusal, dotted, suggestion, under
from negfb_cli.spec.changes import SECTIONS, within
from negfb_cli.spec.header import Header
from negfb_cli.spec.sweep import Range, Sweep, Swept
from negfb_cli.spec.validation import validated


@dataclass(frozen=True)
class Case:
    name: str  # empty in a spec without cases
    changes: dict[str, Any]
    sweep: Sweep  # the spec's and its own
    origins: dict[str, str]  # each path that is changed, to the key that changes it

    @property
    def size(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    def grid(self) -> Iterator[dict[str, Any]]:
        """Each combination of swept values, the last path varying fastest."""
        axes = [each.as_list() if isinstance(each, Range) else each for each in self.sweep.values()]
        return (dict(zip(self.sweep, values, strict=True)) for values in itertools.product(*axes))


def read_cases(header: Header) -> list[Case]:
    return [_case(header, name) for name in header.cases or [""]]


def _case(header: Header, name: str) -> Case:
    changes = dict(header.cases.get(name) or {})
    with under("cases", name):
        own = validated(Swept, {"sweep": changes.pop("sweep", None)}, Path()).sweep
    groups: list[tuple[str, Mapping[str, Any]]] = [
        (dotted("cases", name), changes),
        ("sweep", header.sweep),
        (dotted("cases", name, "sweep"), own),
    ]
    origins = {path: dotted(key, path) for key, paths in groups for path in paths}
    for path, origin in origins.items():
        if (root := path.split(".")[0]) not in SECTIONS:
            remedy = "use repeats" if root == "seed" else suggestion(root, SECTIONS)
            raise Refusal(f"only a run's settings can vary; {remedy}", origin)
    swept = header.sweep | own
    applied = [*changes, *swept]
    for at, later in enumerate(swept, len(changes)):
        if lost := next((path for path in applied[:at] if within(path, later)), None):
            remedy = (
                "move the sweep into the cases that need it" if lost in changes else "swap them"
            )
            key = dotted("cases", name, lost) if lost in changes else origins[lost]
            raise Refusal(f"the sweep of {later} would replace this; {remedy}", key)
    return Case(name, changes, swept, origins)
