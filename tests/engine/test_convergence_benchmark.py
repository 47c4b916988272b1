import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "convergence.py"


def test_counts_problems_reached_and_problems_refused():
    options = ["--problems", "3", "--largest", "2", "--mean-field", "--cap", "100", "--misses"]
    command = [sys.executable, SCRIPT, "oja", "ccipca", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "| `oja` | 100% (3 of 3) | 3 of 3 | - | 0 | 2 |" in done.stdout
    assert "| `ccipca` | 0% (0 of 3) |" in done.stdout
    assert "no exact mean update" in done.stderr
