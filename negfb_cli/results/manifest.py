"""Which runs make up a result. With it, parts can be merged without the spec's data or code."""

import functools
import json
import shlex
import sys
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from negfb_cli.base.files import digest, file_digest
from negfb_cli.inputs.input import Input, open_input
from negfb_cli.results.keys import variant_keys
from negfb_cli.results.table import varied_settings
from negfb_cli.spec.spec import Spec


@dataclass(frozen=True, eq=False)
class Manifest:
    name: str
    spec_text: str
    first_seed: int
    repeats: int
    variant_keys: list[str]
    settings: dict[str, list[Any]]  # `case` and each varied path, with a value a variant
    files: dict[str, str]  # data files and plug-ins, with their hashes
    input: str  # the sources from files as they were understood, a line each
    command: str
    started: str
    keeps_earlier: bool  # whether runs that the result would drop are kept beside it

    @classmethod
    def of(cls, spec: Spec, plugins: list[Path], keeps_earlier: bool = True) -> "Manifest":
        return cls(
            spec.header.name,
            spec.text(),
            spec.header.seed,
            spec.header.repeats,
            variant_keys(spec, plugins),
            {"case": [variant.case for variant in spec.variants]} | varied_settings(spec),
            {str(file.absolute()): file_digest(file) for file in [*spec.files(), *plugins]},
            _understood(spec),
            shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]),
            now(),
            keeps_earlier,
        )

    @functools.cached_property
    def keys(self) -> list[str]:
        """Each run's key. Runs with the same settings and seed have the same one."""
        return [f"{key}-{seed}" for key in self.variant_keys for seed in self.seeds]

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.repeats)

    @functools.cached_property
    def identity(self) -> str:
        return digest(self.spec_text, self.variant_keys)

    def to_json(self) -> str:
        return json.dumps({field.name: getattr(self, field.name) for field in fields(self)})


def _understood(spec: Spec) -> str:
    inputs = (phase.input for variant in spec.variants for phase in variant.settings.phases)
    distinct = {tuple(input.sources): input for input in inputs if any(input.files())}.values()
    opened = (open_input(input, spec.header.seed) for input in distinct)
    lines = [_described(input) for input in opened if input.signal.recorded.any()]
    return "\n".join(dict.fromkeys(lines))


def _described(input: Input) -> str:
    rank, channels = input.seen.rank, input.raw.channels
    return input.signal.description + f"; {channels} channels of rank {rank}" * (rank < channels)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
