"""Timing whole processes, and printing what was found."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

NEGFB = str(Path(sys.executable).with_name("negfb"))
CORES = sorted(os.sched_getaffinity(0))


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that any one of its processes held


def measure(command: Sequence[object], cores: int = 1, tries: int = 1, **variables: str) -> Cost:
    """The quickest of some tries, pinned to so many cores."""
    return min(_once([str(word) for word in command], cores, variables) for _ in range(tries))


def _once(command: list[str], cores: int, variables: dict[str, str]) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=log,
            stderr=log,
            env=os.environ | variables,
            preexec_fn=lambda: os.sched_setaffinity(0, CORES[:cores]),
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def written(spec: dict[str, Any]) -> Path:
    path = Path("spec.yaml")
    path.write_text(json.dumps(spec))
    return path


def warmed(spec: dict[str, Any]) -> list[object]:
    """`negfb run` to result.h5, once one update of one seed has filled the cache."""
    command = [NEGFB, "run", written(spec), "-o", "result.h5", "--force"]
    measure([*command, "--set", "schedule.steps=1", "--set", "repeats=1"])
    return command


def run(spec: dict[str, Any], cores: int = 1, tries: int = 1) -> Cost:
    return measure(warmed(spec), cores, tries)


@contextmanager
def scratch_folder() -> Iterator[None]:
    # pip compiles what it installs, the rivals included, but not a package that is being edited.
    compileall.compile_dir(Path(__file__).parents[1] / "negfb_cli", quiet=1)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
