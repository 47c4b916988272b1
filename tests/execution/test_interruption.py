"""However the work is split or cut short, the result is the same and nothing finished is lost."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from controlling import BLOCK, assert_same_result, is_running, wait_until
from support import COMMAND, negfb

import negfb_cli
from negfb_cli.engine.simulation import Simulation

FORK = multiprocessing.get_context("fork")


def started(*arguments):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def forked(function):
    """A process that skips the start-up, so that kills fall where they can do harm."""
    process = FORK.Process(target=function)
    process.start()
    return process


def test_two_jobs_share_the_work_and_give_the_same_result(control):
    control.hold_for_second_process()
    control.run(jobs=2)
    assert len(control.processes()) == 2
    assert len(control.draws()) == 6 * 8
    assert control.left() == ["sweep.h5"]
    control.assert_as_uninterrupted()


def test_jobs_default_to_the_cores_that_the_process_may_use(control):
    def confined():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        control.run()

    control.pause(0.005)
    forked(confined).join()
    assert len(control.draws()) == 3 * 8  # Runs of one seed share their samples.
    assert len(control.processes()) == 1


def test_three_shards_and_collect(control):
    for shard in "0/3", "2/3":
        negfb("run", *control.arguments, "--shard", shard)
    assert "2 of 6 runs, numbered 1,4" in negfb("collect", control.output, status=1).stdout
    with negfb_cli.Result.of_file(control.output) as result:
        assert list(result.runs["status"]) == ["done", "pending", "done"] * 2
        assert (result.curves["step"][1] == -1).all()
    negfb("run", *control.arguments, "--shard", "1/3")
    negfb("collect", control.output)
    assert len(control.draws()) == 6 * 8
    assert control.left() == ["sweep.h5"]
    control.assert_as_uninterrupted()


def test_shards_leave_the_manifest_of_the_first_alone_unless_it_is_damaged(control):
    control.write(blocks=1)
    negfb("run", *control.arguments, "--shard", "0/3")
    (manifest,) = control.output.parent.glob("*/*.manifest")
    with manifest.open("rb") as first:
        negfb("run", *control.arguments, "--shard", "1/3")
        assert os.path.samestat(os.fstat(first.fileno()), manifest.stat())
    manifest.write_bytes(manifest.read_bytes().replace(b"[1.5, 2.5]", b"[1.5, 3.5]"))
    assert "is damaged" in negfb("collect", control.output, status=2).stderr
    negfb("run", *control.arguments, "--shard", "2/3")
    negfb("collect", control.output)
    assert len(control.draws()) == 6
    control.assert_as_uninterrupted()


@pytest.mark.parametrize("shard", ["3/3", "1", "-1/2", "0/0"])
def test_a_shard_that_does_not_exist_is_refused(shard):
    from negfb_cli.execution.shards import Shard

    with pytest.raises(negfb_cli.Refusal, match="I from 0 to N - 1"):
        Shard.parse(shard)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2])
def test_a_signal_saves_every_block_that_was_made(control, number):
    control.pause(0.3)
    process = started("run", *control.arguments, "--jobs", 2)
    wait_until(lambda: len(control.processes()) == 2)
    process.send_signal(number)
    assert "repeat the command to continue" in process.communicate()[1]
    assert process.returncode == 128 + number
    assert not any(map(is_running, control.processes()))
    so_far = negfb_cli.load(control.output)
    assert list(so_far.runs["status"]).count("partial") == 6
    assert so_far.runs["steps_done"].sum() == BLOCK * len(control.draws())

    control.pause(0)
    control.run(jobs=1)
    assert len(control.draws()) == 6 * 8
    control.assert_as_uninterrupted()


def test_twenty_kills_at_random_moments(control, monkeypatch):
    monkeypatch.setenv("NEGFB_SAVE_SECONDS", "0.01")
    control.write(blocks=60)
    expected = control.run(control.folder / "plain.h5", jobs=1).path
    control.pause(0.03)
    moments, steps = random.Random(0), 0
    for _ in range(20):
        control.forget()
        process = forked(lambda: control.run(jobs=2))
        wait_until(control.draws)
        time.sleep(moments.uniform(0, 0.3))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        wait_until(lambda: not any(map(is_running, control.processes())), seconds=10)
        if list(control.output.parent.glob("*/*.manifest")):
            before, steps = steps, negfb_cli.load(control.output).runs["steps_done"].sum()
            assert steps >= before
    assert steps > 0
    control.pause(0)
    control.run(jobs=2)
    assert control.left() == ["sweep.h5"]
    assert_same_result(control.output, expected)


def test_a_kill_before_each_change_to_the_disk_loses_neither_old_nor_new_runs(control):
    control.write(blocks=1)
    earlier = shutil.copy(control.run(jobs=1).path, control.folder / "earlier.h5")
    control.write(blocks=1, sweep={"rule.alpha": [1.5, 3.5]})
    expected = control.run(control.folder / "plain.h5", jobs=1).path

    def killed_before(change):
        changes = itertools.count()

        def hook(event, arguments):
            watched = event in ("os.rename", "os.link", "os.remove", "os.rmdir")
            if watched and "/out/" in str(arguments[0]) and next(changes) == change:
                os.kill(os.getpid(), signal.SIGKILL)

        os.environ["NEGFB_SAVE_SECONDS"] = "0"
        sys.addaudithook(hook)
        control.run(jobs=1)

    for change in itertools.count():
        shutil.rmtree(control.output.parent)
        control.output.parent.mkdir()
        shutil.copy(earlier, control.output)
        process = forked(lambda change=change: killed_before(change))
        process.join()
        assert len(negfb_cli.load(control.output)) == 6
        control.run(jobs=1)
        assert control.left() == ["sweep.1.h5", "sweep.h5"]
        assert_same_result(control.output, expected)
        assert_same_result(control.output.with_stem("sweep.1"), earlier)
        if process.exitcode == 0:
            break
    assert change > 8


def test_checkpoints_that_are_slow_to_measure_come_more_rarely(control, monkeypatch):
    hours, checkpoints = [], Simulation.checkpoints
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(hours))
    monkeypatch.setattr("negfb_cli.execution.worker.time", clock)
    monkeypatch.setattr(Simulation, "checkpoints", lambda it: hours.append(1) or checkpoints(it))
    monkeypatch.setenv("NEGFB_SAVE_SECONDS", "0")
    control.pause(0.05)
    control.run(jobs=1)
    assert len(hours) == 1


def test_a_result_can_be_read_while_its_checkpoints_come_and_go(control, monkeypatch):
    monkeypatch.setenv("NEGFB_SAVE_SECONDS", "0")
    monkeypatch.setattr("negfb_cli.execution.worker.WORK_PER_SAVE", 0)
    control.write(blocks=10**6)
    control.pause(0.002)
    process = forked(lambda: control.run(jobs=2))
    monkeypatch.setattr("negfb_cli.results.store.ATTEMPTS", 1)
    try:
        wait_until(lambda: len(control.processes()) == 2)
        for _ in range(3):
            wait_until(
                lambda: list(negfb_cli.load(control.output).runs["status"]) == ["partial"] * 6
            )
    finally:
        process.terminate()
        process.join()


def test_the_runs_of_a_killed_worker_are_made_again(control, capfd):
    control.pause(0.05)
    process = forked(lambda: control.run(jobs=2))
    (helper,) = wait_until(lambda: control.processes() - {process.pid})
    os.kill(helper, signal.SIGKILL)
    control.pause(0)
    process.join()
    assert process.exitcode == 0
    assert "a worker was killed by signal 9" in capfd.readouterr().err
    control.assert_as_uninterrupted()


def test_an_error_in_a_run_is_raised_once_and_leaves_no_worker(control):
    control.pause(0.1)
    (control.folder / "fail").touch()
    with pytest.raises(negfb_cli.Refusal, match="the source broke"):
        control.run(jobs=2)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("alphas", [[1.5, 2.5], [3.0, 3.5]], ids=["same spec", "other spec"])
def test_two_commands_on_one_output_leave_both_results_whole(control, monkeypatch, alphas):
    monkeypatch.setenv("NEGFB_SAVE_SECONDS", "0.01")
    changes = [{}, {"sweep": {"rule.alpha": alphas}}]
    expected = [
        control.run(control.folder / f"plain{at}.h5", overrides=each, jobs=1)
        for at, each in enumerate(changes)
    ]
    control.pause(0.005)
    both = [forked(lambda each=each: control.run(overrides=each, jobs=2)) for each in changes]
    for process in both:
        process.join()
    assert [process.exitcode for process in both] == [0, 0]
    found = [negfb_cli.load(path) for path in sorted(control.output.parent.glob("*.h5"))]
    whole = {each.spec_text: each for each in found if (each.runs["status"] == "done").all()}
    for result in expected:
        assert_same_result(whole[result.spec_text].path, result.path)


def test_sixteen_workers_start_at_once_on_a_cache_that_cannot_be_written(control):
    blocked = control.folder / "file"
    blocked.touch()
    control.write(blocks=2, repeats=16)
    control.pause(0.1)
    environment = os.environ | {"NEGFB_CACHE": str(blocked / "cache")}
    negfb("run", *control.arguments, "--jobs", 16, env=environment)
    assert len(control.processes()) > 8
    control.assert_as_uninterrupted()
