"""Specs at the edges of what is allowed, and rules typed as equations."""

import re
import subprocess
from pathlib import Path
from typing import Any

from targets import figure3
from timing import NEGFB, header, measure, row, run, scratch_folder, written

Tree = dict[str, Any]
SMALL = figure3(steps=100, repeats=1)
SUBSPACE = "y = W @ x\ndW = outer(y, x - W.T @ y)"


def timed(title: str, *arguments: object) -> None:
    cost = measure([NEGFB, *arguments])
    row(title, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}")


def timed_run(title: str, spec: Tree) -> None:
    timed(title, "run", written(spec), "-o", "result.h5", "--force")


def mixed(rule: Tree, kind: str, mixing: str) -> Tree:
    sources = {"kind": kind, "count": 4096, "variances": {"kind": "power-law", "exponent": 0.5}}
    return {"rule": rule, "input": {"sources": sources, "mixing": {"kind": mixing}}}


def phased(phases: list[Tree], cycles: int = 1) -> Tree:
    return SMALL | {
        "schedule": {"rate": SMALL["schedule"]["rate"], "phases": phases, "cycles": cycles}
    }


def large_specs() -> None:
    header("Command", "Seconds", "MB")
    run(SMALL | {"repeats": 8})
    rates = {"schedule.rate.W": {"linspace": [1e-4, 1e-2, 100_000]}}
    timed("`check`, a sweep of 100,000 learning rates", "check", written(SMALL | {"sweep": rates}))
    for rule, kind in ("subspace", "gaussian"), ("eghr", "laplace"):
        for mixing in "orthogonal", "gaussian":
            spec = written(mixed({"name": rule, "outputs": 4}, kind, mixing))
            timed(f"`check`, `{rule}` on 4,096 channels, {mixing} mixing", "check", spec)
    white = mixed({"name": "eghr", "outputs": 4}, "laplace", "gaussian")
    white["input"]["sources"]["variances"], white["input"]["mixing"]["condition"] = 1, 10
    timed("`check`, `eghr` on 4,096 white sources, condition number 10", "check", written(white))
    timed_run("`run`, a million runs", SMALL | {"repeats": 1_000_000, "record": {"points": 1}})
    timed("`show` of those", "show", "result.h5")
    pair = [{"steps": 10}, {"steps": 10, "input.sources.0.variances": [1, 2, 4, 0]}]
    timed_run("`run`, 20,000 phases written out", phased(pair * 10_000))
    timed_run("`run`, 100,000 phases as cycles", phased(pair, cycles=50_000))
    timed("`plot` of those", "plot", "result.h5", "-o", "plot.png")
    run(SMALL | {"repeats": 3000})
    timed("`export` of 3,000 runs", "export", "result.h5", "-o", "exported")


def size_estimates() -> None:
    header("Result", "Size over the estimate of `check`")
    wide = mixed({"name": "subspace", "outputs": 8}, "gaussian", "orthogonal")
    wide["input"]["sources"]["count"] = 256
    for title, spec in {
        "100,000 runs, one point each": SMALL | {"repeats": 100_000, "record": {"points": 1}},
        "3,000 runs": SMALL | {"repeats": 3000},
        "Weights recorded": wide | {"schedule": {"steps": 1000}, "record": {"weights": True}},
    }.items():
        run(spec)
        said = subprocess.check_output([NEGFB, "check", written(spec)], text=True)
        ((number, unit),) = re.findall(r"result.*?([\d.,]+) ([kMG])B", said)
        estimate = float(number.replace(",", "")) * 1024 ** (1 + "kMG".index(unit))
        row(title, f"{Path('result.h5').stat().st_size / estimate:.2f}")


def typed_rules() -> None:
    header("Subspace rule", "Built in, s", "Typed, s", "First run of new equations, s")
    for inputs, outputs, steps in (6, 2, 50_000_000), (200, 11, 2_000_000):
        job = {
            "input": {"sources": {"kind": "gaussian", "count": inputs}},
            "schedule": {"steps": steps, "rate": 1e-5},
            "record": {"metrics": ["output_eigenvalues"]},
        }
        rules = {"name": "subspace"}, {"equations": SUBSPACE}
        specs = [job | {"rule": rule | {"outputs": outputs}} for rule in rules]
        times = [run(spec, tries=2).seconds for spec in specs]
        command = [NEGFB, "run", written(specs[1]), "--force", "--set", "schedule={steps: 1000}"]
        times.append(measure(command, NEGFB_CACHE=str(Path(f"empty-{inputs}").absolute())).seconds)
        row(f"{inputs} to {outputs}", *(f"{seconds:.2f}" for seconds in times))


if __name__ == "__main__":
    with scratch_folder():
        large_specs()
        size_estimates()
        typed_rules()
