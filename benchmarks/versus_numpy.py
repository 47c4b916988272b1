"""The sparse and competitive rules beside batched NumPy, and what their learning curves cost."""

import pstats
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from scipy.ndimage import zoom
from sklearn.datasets import load_digits
from sparse_peer import BATCH
from targets import UNRECORDED
from timing import header, measure, row, run, scratch_folder, warmed

from negfb_cli.base.arrays import Array
from negfb_cli.engine.plan import plan_run
from negfb_cli.spec.document import Document
from negfb_cli.spec.spec import expand

Tree = dict[str, Any]
PEER = Path(__file__).resolve().with_name("sparse_peer.py")
PICTURES = [f"sample:{name}" for name in ("camera", "astronaut", "chelsea", "grass", "gravel")]
PATCHES = {"kind": "patches", "size": 16, "whiten_spectrum": True, "files": PICTURES}
FROM_FILE = {"kind": "array", "file": "samples.npy", "center": False, "order": "sequential"}


def patches(variance: float) -> Array:
    tree = {"rule": {"name": "oja"}, "input": {"sources": PATCHES}}
    input = plan_run(expand(Document(tree, Path()))[0]).stages[0].setup.input
    samples = input.sampler(0)(0, 200 * BATCH)
    return samples * np.sqrt(variance / samples.var())


def digits() -> Array:
    """Enlarged to the 28 x 28 pixels of MNIST."""
    small = load_digits()
    pictures = zoom(small.images[:1700] / 16, (1, 3.5, 3.5), order=1)
    np.save("labels.npy", small.target[:1700])
    return pictures.reshape(len(pictures), -1)


class Job(NamedTuple):
    rule: Tree
    schedule: Tree
    samples: Callable[[], Array]
    source: Tree = FROM_FILE
    shortened: int = 1  # times, beside NumPy


JOBS = [
    Job(
        {"name": "lca", "outputs": 256, "threshold": 0.25},
        {"steps": 1000, "rate": 0.78},
        lambda: patches(0.1),
    ),
    Job(
        {"name": "sailnet", "outputs": 256, "init": {"theta": 2.0}},
        {"steps": 25_000, "rate": {"W": 0.01, "L": 1, "theta": 0.1}},
        lambda: patches(1),
        shortened=10,
    ),
    Job(
        {"name": "krotov-hopfield", "outputs": 100},
        {"steps": 20_000, "rate": 0.02, "normalize": "max"},
        digits,
        FROM_FILE | {"labels": "labels.npy"},
    ),
]


def added_by_metrics(spec: Tree) -> float:
    """From the profile of one run, because two runs can differ by more than the metrics take."""
    command = [sys.executable, "-m", "cProfile", "-o", "profile", *warmed(spec)]
    seconds = measure(command).seconds
    functions = pstats.Stats("profile").stats  # type: ignore[attr-defined]
    measuring = sum(
        inclusive
        for (_, _, name), (*_, callers) in functions.items()
        for (file, *_), (*_, inclusive) in callers.items()
        if name == "measure" and Path(file).name in ("recorder.py", "outcomes.py")
    )
    if not measuring:
        raise SystemExit("the profile shows no metric")
    return float(measuring / (seconds - measuring))


def compare(job: Job) -> None:
    name, steps, samples = job.rule["name"], job.schedule["steps"] // job.shortened, job.samples()
    start = np.random.default_rng(0).standard_normal((job.rule["outputs"], samples.shape[1]))
    np.save("samples.npy", samples)
    np.save("start.npy", start / np.linalg.norm(start, axis=1, keepdims=True))
    spec = {
        "rule": job.rule | {"init": job.rule.get("init", {}) | {"W": {"file": "start.npy"}}},
        "input": {"sources": job.source},
        "schedule": job.schedule | {"batch_size": BATCH},
    }
    theirs = measure([sys.executable, PEER, name, steps]).seconds
    added = added_by_metrics(spec)
    ours = run(spec | UNRECORDED | {"schedule": spec["schedule"] | {"steps": steps}}).seconds
    with h5py.File("peer.h5") as peer, h5py.File("result.h5") as result:
        difference = np.abs(peer["W"][()] - result["final/W"][0]).max()
    sizes = f"{samples.shape[1]} to {len(start)}"
    times = f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}", f"{added:+.0%}"
    row(name, sizes, f"{steps:,}", *times, f"{difference:.0e}")


if __name__ == "__main__":
    titles = "NumPy, s", "negfb, s", "Ratio", "Default metrics add", "Largest difference in W"
    header("Rule", "Inputs to outputs", "Batches", *titles)
    with scratch_folder():
        for job in JOBS:
            compare(job)
