"""The whole command beside the script that a researcher would write, each on one core."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from timing import header, measure, row, run, scratch_folder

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

    def negfb_seconds(self) -> float:
        return run(json.loads(subprocess.check_output(self.peer("spec"))), tries=2).seconds

    def cells(self) -> tuple[object, ...]:
        return self.rule, f"{self.inputs} to {self.outputs}", f"{self.steps:,}", self.repeats


START_UP = Job("plumbley", 4, 2, 200_000, 10)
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
ODD_SIZES = [(5, 3), (61, 15), (1001, 63), (251, 17), (3, 3), (7, 7), (33, 31), (1023, 61)]
NEIGHBOURS = [
    job._replace(inputs=n, outputs=m) for job, (n, m) in zip(MAIN, ODD_SIZES, strict=True)
]
LONG_AND_SMALL = [Job("plumbley", 4, 2, 10_000_000), Job("eghr", 2, 2, 20_000_000)]


def against_jax(job: Job) -> float:
    ours = job.negfb_seconds()
    theirs = min(measure(job.peer("jax", *options)).seconds for options in ([], ["--vmap"]))
    row(*job.cells(), f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}")
    return theirs / ours


def main() -> None:
    titles = "Rule", "Inputs to outputs", "Steps", "Repeats"
    header(*titles, "JAX, s", "negfb, s", "Ratio")
    against_jax(START_UP)
    for jobs in MAIN, NEIGHBOURS:
        ratios = [against_jax(job) for job in jobs]
        row("**Geometric mean of the eight above**", *[""] * 5, f"**{geometric_mean(ratios):.1f}**")
    header(*titles, "NumPy loop, s", "negfb, s", "Ratio")
    for job in LONG_AND_SMALL:
        ours, theirs = job.negfb_seconds(), measure(job.peer("numpy")).seconds
        row(*job.cells(), f"{theirs:.0f}", f"{ours:.2f}", f"{theirs / ours:.0f}")


if __name__ == "__main__":
    with scratch_folder():
        main()
