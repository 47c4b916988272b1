"""The whole command beside the script that a researcher would write, each on one core."""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from timing import header, measure, row, scratch_folder, warmed

PEER = [sys.executable, str(Path(__file__).resolve().with_name("peer.py"))]


class Job(NamedTuple):
    rule: str
    inputs: int
    outputs: int
    steps: int
    repeats: int = 1

    def peer(self, engine: str, *options: str) -> list[str]:
        sizes = [f"--{name}={value}" for name, value in self._asdict().items() if name != "rule"]
        return [*PEER, engine, self.rule, *sizes, *options]

    def spec(self) -> dict[str, Any]:
        return json.loads(subprocess.check_output(self.peer("spec")))

    def cells(self) -> tuple[object, ...]:
        return self.rule, f"{self.inputs} to {self.outputs}", f"{self.steps:,}", self.repeats


MAIN = [
    Job("plumbley", 4, 2, 500_000, 256),
    Job("plumbley", 64, 16, 3_000_000),
    Job("plumbley", 1024, 64, 100_000),
    Job("subspace", 256, 16, 2_000_000),
    Job("eghr", 2, 2, 200_000_000),
    Job("eghr", 8, 8, 500_000, 128),
    Job("eghr", 32, 32, 10_000_000),
    Job("eghr", 1024, 64, 300_000),
]
SHORT_RUNS = Job("plumbley", 4, 2, 3_000, 10_000)
TITLES = "Rule", "Inputs to outputs", "Steps", "Repeats"
AVX2_ONLY = {
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "OPENBLAS_CORETYPE": "Haswell",
}


def at_odd_sizes(job: Job) -> Job:
    """The job at odd sizes, drawn anew, within a fifth of its own or next to them."""

    def near(size: int) -> int:
        reach = max(1, size // 5)
        return random.choice([n for n in range(max(3, size - reach), size + reach + 1) if n % 2])

    inputs = near(job.inputs)
    return job._replace(inputs=inputs, outputs=min(inputs, near(job.outputs)))


def compared(cells: Sequence[object], peers: list[list[str]], spec: dict[str, Any]) -> float:
    """The two sides take turns, so that a slow spell of the machine does not fall on one alone."""
    command = warmed(spec)
    turns = [(measure(peer).seconds, measure(command).seconds) for peer in peers]
    theirs, ours = map(min, zip(*turns, strict=True))
    row(*cells, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}")
    return float(theirs / ours)


def against_jax(job: Job) -> float:
    return compared(job.cells(), [job.peer("jax"), job.peer("jax", "--vmap")], job.spec())


def long_runs(jobs: Sequence[Job]) -> None:
    header(*TITLES, "JAX, s", "negfb, s", "Ratio")
    ratios = [against_jax(job) for job in jobs]
    row("**Geometric mean**", *[""] * 5, f"**{geometric_mean(ratios):.2f}**")


def short_runs() -> None:
    header("10,000 runs of 3,000 steps", "JAX with vmap, s", "negfb, s", "Ratio")
    spec = SHORT_RUNS.spec()
    rates = {"linspace": [1e-3, 2e-3, SHORT_RUNS.repeats]}
    swept = spec | {"repeats": 1, "sweep": {"schedule.rate.W": rates}}
    for title, each in ("Over seeds", spec), ("Over learning rates", swept):
        compared([title], [SHORT_RUNS.peer("jax", "--vmap")] * 2, each)


TABLES = {
    "main": lambda: long_runs(MAIN),
    "odd": lambda: long_runs([at_odd_sizes(job) for job in MAIN]),
    "short": short_runs,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    chosen = parser.parse_args()
    if chosen.avx2:
        os.environ.update(AVX2_ONLY)
    with scratch_folder():
        for table in chosen.tables:
            TABLES[table]()
