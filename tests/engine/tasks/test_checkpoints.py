import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.engine.tasks.support import PAY, Script, contents
from wfengine import Refused, Runner, Task, requires_approval

ROOT = Path(__file__).parents[3]


@pytest.fixture
def task(bank):
    return bank.pausing("approval")


@pytest.fixture
def paused(runner, task):
    return runner.run_task_sync(task)


@pytest.fixture
def folder(tmp_path, paused):
    return tmp_path / "tasks" / paused.session_id


def test_a_token_works_once(runner, bank, kind):
    task = bank.pausing(kind)
    token = runner.run_task_sync(task).checkpoint_token
    runner.resume_task_sync(task, token, approve=True)
    with pytest.raises(Refused, match="has been used"):
        runner.resume_task_sync(task, token, approve=True)
    assert bank.calls == ["pay"]


def test_of_racing_processes_one_wins(tmp_path, paused):
    command = [sys.executable, "-m", "tests.engine.tasks.racer", tmp_path, paused.checkpoint_token]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        assert [one.stdout.readline(), other.stdout.readline()] == ["ready\n"] * 2
        one.stdin.close()
        other.stdin.close()
        assert {one.stdout.read(), other.stdout.read()} == {"completed pay\n", "refused\n"}


def test_the_decision_is_recorded_before_the_tool_runs(runner):
    seen = []

    @requires_approval
    def pay(amount: int) -> None:
        seen.append(runner.checkpoints())

    task = Task("Pay.", Script(PAY, "done"), [pay], approval="durable")
    runner.resume_task_sync(task, runner.run_task_sync(task).checkpoint_token, approve=True)
    assert seen == [[]]


def test_an_unknown_token_changes_nothing(runner, task, paused, tmp_path):
    before, session = contents(tmp_path), paused.session_id
    for token in (None, "", "../..", session, f"{session}-{'0' * 32}", f"{session}-é"):
        with pytest.raises(Refused, match="unknown"):
            runner.resume_task_sync(task, token, approve=True)
    assert contents(tmp_path) == before


def pay(amount: str) -> None:
    """Has the name of the checkpoint's tool, and another schema."""


@pytest.mark.parametrize(
    ("change", "decision", "message"),
    [
        (lambda task: {"tools": task.tools[1:]}, {}, "changed: pay$"),
        (lambda task: {"tools": [pay, *task.tools[1:]]}, {}, "changed: pay$"),
        (lambda task: {"output": int}, {}, "another output type"),
        (lambda task: {"model": None}, {}, "no model"),
        (lambda task: {}, {"approve": "no"}, "True or False"),
        (lambda task: {}, {"reason": 3}, "must be text"),
    ],
)
def test_a_refusal_spends_nothing(runner, task, paused, tmp_path, change, decision, message):
    before = contents(tmp_path)
    with pytest.raises(Refused, match=message):
        decision = {"approve": True, **decision}
        runner.resume_task_sync(replace(task, **change(task)), paused.checkpoint_token, **decision)
    assert contents(tmp_path) == before
    assert runner.resume_task_sync(task, paused.checkpoint_token, approve=True).output == "done"


@pytest.mark.parametrize("damage", [b"", b"not\nmessages\n"])
def test_a_damaged_conversation_spends_nothing(runner, task, paused, folder, damage):
    (folder / "conversations" / "@main.jsonl").write_bytes(damage)
    with pytest.raises(Refused, match=paused.session_id):
        runner.resume_task_sync(task, paused.checkpoint_token, approve=True)
    assert runner.checkpoints() == [paused]


def test_a_damaged_session_hides_no_other_checkpoint(runner, task, folder):
    sound = runner.run_task_sync(task)
    (folder / "events.jsonl").write_text("not\nevents\n")
    with pytest.warns(RuntimeWarning, match=folder.name):
        assert runner.checkpoints() == [sound]


@pytest.mark.filterwarnings("error")
def test_a_session_that_is_just_starting_is_passed_over(runner, folder):
    (folder / "events.jsonl").write_text("")
    assert runner.checkpoints() == []


@pytest.mark.parametrize(
    "stored", sorted(ROOT.glob("fixtures/stored-tasks/format-*")), ids=lambda path: path.name
)
def test_stored_checkpoints_still_resume(stored, tmp_path):
    shutil.copytree(stored / "tasks", tmp_path / "tasks")
    program, runner = runpy.run_path(str(stored / "task.py")), Runner(tmp_path)
    checkpoints = runner.checkpoints()
    assert [each.checkpoint_gate.kind for each in checkpoints] == ["approval", "plan", "dry_run"]
    for each in checkpoints:
        result = runner.resume_task_sync(program["task"], each.checkpoint_token, approve=True)
        assert result.output == program["Receipt"](text="paid 5")
    assert program["payments"] == [5, 5, 5]
