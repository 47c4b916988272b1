"""For those who only want the answer: 32 mixed Laplace sources, 200,000 samples, from a file.

Each entrant is a whole process on one core. The others are given the fewest iterations, in powers
of two, that bring the Amari index under 0.01, and also run to their own convergence.
"""

import sys

import h5py
import numpy as np
from timing import header, measure, row, run, scratch_folder

SOURCES, SAMPLES, GOAL = 32, 200_000, 0.01
FRAME = "import numpy as np; X = np.load('x.npy'); n = {}\n{}\nnp.save('filter.npy', F)"
RIVALS = {
    "scikit-learn FastICA": """
from sklearn.decomposition import FastICA
F = FastICA(random_state=0, max_iter=n, whiten_solver='eigh').fit(X).components_""",
    "Picard": """
from picard import picard
K, W, _ = picard(X.T, random_state=0, max_iter=n)
F = W @ K""",
    "MNE infomax": """
from mne.preprocessing import infomax
values, vectors = np.linalg.eigh(np.cov(X.T))
K = (vectors / np.sqrt(values)).T
F = infomax((X - X.mean(0)) @ K.T, extended=False, random_state=0, max_iter=n) @ K""",
}
UNLIMITED = 500


def amari_index(gains: np.ndarray) -> float:
    p = np.abs(gains)
    excess = sum((p.sum(axis) / p.max(axis) - 1).sum() for axis in (0, 1))
    return float(excess / (2 * len(p) * (len(p) - 1)))


def main() -> None:
    rng = np.random.default_rng(1)
    mixing = rng.standard_normal((SOURCES, SOURCES))
    np.save("x.npy", rng.laplace(size=(SAMPLES, SOURCES)) @ mixing.T)
    header("Method", "Seconds", "Amari index")

    def rival(code: str, iterations: int) -> tuple[float, float]:
        seconds = measure([sys.executable, "-c", FRAME.format(iterations, code)]).seconds
        return seconds, amari_index(np.load("filter.npy") @ mixing)

    for rule, preprocess, steps in ("amari", [], 200_000), ("eghr", ["whiten"], 4_000_000):
        spec = {
            "rule": {"name": rule},
            "input": {"sources": {"kind": "array", "file": "x.npy"}, "preprocess": preprocess},
            "schedule": {"steps": steps},
        }
        seconds = run(spec).seconds
        with h5py.File("result.h5") as result:
            index = amari_index(result["final/filter"][0] @ mixing)
        row(f"negfb `{rule}`, {steps:,} steps, no rate given", f"{seconds:.2f}", f"{index:.4f}")
    for name, code in RIVALS.items():
        for iterations in (2**power for power in range(9)):
            seconds, index = rival(code, iterations)
            if index <= GOAL:
                break
        row(f"{name}, {iterations} iterations", f"{seconds:.2f}", f"{index:.4f}")
        seconds, index = rival(code, UNLIMITED)
        row(f"{name}, to its own convergence", f"{seconds:.2f}", f"{index:.4f}")


if __name__ == "__main__":
    with scratch_folder():
        main()
