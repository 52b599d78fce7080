"""Real processes that are killed, cancelled or out of disk. WFENGINE_KILLS sets how many die."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest

from wfengine import Refused, Runner

child = pytest.importorskip("tests.engine.store.child", reason="needs POSIX signals and limits")
KILLS = int(os.environ.get("WFENGINE_KILLS", "4"))
KILLS_PER_RUN = 2


@contextlib.contextmanager
def started(store, *arguments):
    command = [sys.executable, "-B", child.__file__, store, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def finished_in(store):
    [log] = store.glob("*/events.jsonl")
    entries = map(json.loads, log.read_bytes().split(b"\n")[:-1])
    return [entry["path"] for entry in entries if entry["event"] == "finished"]


def assert_resumes(store):
    [run] = Runner(store).runs()
    assert Runner(store).resume_sync(child.flow, run.id).output == child.OUTPUT
    finished = finished_in(store)
    assert len(finished) == len(set(finished)) == 2 * child.ITEMS


@pytest.mark.parametrize("seed", range(KILLS // KILLS_PER_RUN))
def test_a_killed_run_loses_and_repeats_no_finished_step(store, seed):
    chance, finished = random.Random(seed), set()
    for _ in range(KILLS_PER_RUN):
        with started(store, 0.01) as process:
            calls = [process.stdout.readline() for _ in range(chance.randint(1, 20))]
            time.sleep(chance.uniform(0, 0.012))
            process.kill()
            calls += process.stdout.readlines()
            assert process.wait() == -signal.SIGKILL
        assert finished.isdisjoint(call.strip() for call in calls)
        assert finished <= set(finished_in(store))
        finished = set(finished_in(store))
    assert_resumes(store)


def test_a_live_run_admits_no_second_writer_but_can_be_cancelled(store, runner):
    with started(store, 600) as process:
        process.stdout.readline()
        [run] = runner.runs()
        assert run.status == "in_progress"
        with pytest.raises(Refused, match="running right now"):
            runner.resume_sync(child.flow, run.id)
        with pytest.raises(Refused, match="running right now"):
            runner.delete(run.id)
        runner.cancel(run.id)
        assert process.stdout.read().endswith("cancelled\n")
    assert_resumes(store)


def test_ctrl_c_leaves_a_resumable_run(store):
    with started(store, 600) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
    assert_resumes(store)


def test_a_full_disk_stops_the_run_resumably(store):
    with started(store, 0, 3000) as process:
        assert "store.failed" in process.stdout.read()
    assert finished_in(store)
    assert_resumes(store)


def test_a_disk_too_full_to_start_leaves_no_run(store):
    with started(store, 0, 20) as process:
        assert "refused: no run can be made" in process.stdout.read()
    assert list(store.iterdir()) == []
