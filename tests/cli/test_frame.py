"""What all commands share: help, exit statuses, pipes and completion."""

import os
import subprocess
import sys

import click
import pytest
from controlling import small_spec
from support import COMMAND, negfb

import negfb_cli
from negfb_cli.cli import main
from negfb_cli.spec.yaml12 import to_text


@pytest.mark.parametrize("name", main.COMMANDS)
def test_every_help_has_an_example(name):
    context = click.Context(main.negfb)
    text = main.negfb.get_command(context, name).get_help(context)
    assert f"negfb {name}" in text.partition("Example")[2]


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "negfb_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pydantic", "yaml", "rich", "h5py", "numba"}
    assert "Example" in done.stdout


def test_version():
    assert negfb_cli.__version__ in negfb("--version").stdout


def test_a_mistyped_command_gets_a_suggestion():
    assert "'submit'" in negfb("submt", status=2).stderr


def test_experiments_are_completed(tmp_path):
    asked = {"_NEGFB_COMPLETE": "bash_complete", "COMP_WORDS": "negfb run plumb", "COMP_CWORD": "2"}
    assert "plain,plumbley-fig3" in negfb(env=os.environ | asked, cwd=tmp_path).stdout


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "spec.yaml").write_text(to_text(small_spec()))
    reader, writer = os.pipe()
    os.close(reader)
    command = [COMMAND, "run", "spec.yaml"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (done.stderr, done.returncode) == (b"", 141)
    assert (tmp_path / "results/spec.h5").exists()


def test_a_diverged_run_is_written_while_the_others_carry_on(tmp_path):
    spec = {
        "rule": {"name": "sanger", "outputs": 4},
        "input": {"sources": {"kind": "uniform", "variances": [400, 300, 100, 30, 10, 1]}},
        "schedule": {"steps": 1000},
        "sweep": {"schedule.rate": [0.05, 1e-5]},
    }
    (tmp_path / "wild.yaml").write_text(to_text(spec))
    assert "try rate" in negfb("run", "wild.yaml", cwd=tmp_path, status=1).stdout
    result = negfb_cli.load(tmp_path / "results/wild.h5")
    assert list(result.runs["status"]) == ["diverged", "done"]
    assert abs(result.weights(0)["W"]).max() < float("inf")


@pytest.mark.parametrize("command", ["status", "cancel", "collect"])
def test_a_result_that_does_not_exist_is_refused_in_one_line(tmp_path, command):
    message = negfb(command, tmp_path / "none.h5", status=2).stderr
    assert message.startswith("error: ")
    assert "no such result" in message
    assert message.count("\n") == 1
