"""A task that was cut short goes on, and one with an id is never done twice."""

import asyncio
import errno
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import BaseModel
from pydantic_ai import FunctionToolset

from tests.engine.tasks.support import NOTE, PAY, Script, contents, sessions, verdict
from wfengine import Refused, Task, cascade, requires_approval, teacher, team, verify

KILLED = """
import os, signal, sys
from tests.engine.tasks.support import PAY, Bank
from wfengine import Runner
task = Bank().task(PAY, lambda heard: os.kill(os.getpid(), signal.SIGKILL), approval="durable")
Runner(sys.argv[1]).resume_task_sync(task, sys.argv[2], approve=True)
"""


class Died(BaseException):
    """Like a kill, it leaves no event."""


def die(heard):
    raise Died


def dying(task):
    """The same task, which dies at its last reply."""
    return replace(task, model=Script(*task.model.replies[:-1], die))


def test_the_same_decision_continues_a_killed_task(runner, bank, tmp_path):
    task = bank.pausing("approval")
    token = runner.run_task_sync(task).checkpoint_token
    command = [sys.executable, "-c", KILLED, tmp_path, token]
    assert subprocess.run(command, cwd=Path(__file__).parents[3]).returncode == -signal.SIGKILL
    before = contents(tmp_path)
    with pytest.raises(Refused, match="has been used"):
        runner.resume_task_sync(task, token, approve=False)
    assert contents(tmp_path) == before
    assert runner.resume_task_sync(task, token, approve=True).output == "done"
    assert (bank.calls, task.model.heard[-1]) == ([], "paid 5")
    with pytest.raises(Refused, match="has been used"):
        runner.resume_task_sync(task, token, approve=True)


def test_every_kind_of_gate_goes_on(runner, bank, kind):
    task = bank.pausing(kind)
    token = runner.run_task_sync(task).checkpoint_token
    with pytest.raises(Died):
        runner.resume_task_sync(dying(task), token, approve=True)
    assert runner.resume_task_sync(task, token, approve=True).output == "done"
    assert bank.calls == ["pay"] * (2 if kind == "plan" else 1)  # A plan approves no single call.


@pytest.mark.parametrize("fails", ["fsync", "write"])
def test_a_disk_that_fills_after_the_tool_ran_is_no_refusal(runner, monkeypatch, fails):
    paid = []

    def full(*args):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    @requires_approval
    def pay(amount: int) -> str:
        paid.append(amount)
        patch.setattr(os, fails, full)
        return "paid"

    task = Task("Pay.", Script(PAY, "done"), [pay], approval="durable")
    token = runner.run_task_sync(task).checkpoint_token
    with monkeypatch.context() as patch:
        result = runner.resume_task_sync(task, token, approve=True)
    assert (result.status, result.error_code) == ("failed", "store.failed")
    assert runner.resume_task_sync(task, token, approve=True).output == "done"
    assert (paid, task.model.heard[-1]) == ([5], "paid")
    with monkeypatch.context() as patch:
        assert runner.run_task_sync(replace(task, approval="allow")).error_code == "store.failed"


def test_approving_by_default_is_deprecated(runner, bank):
    task = bank.pausing("approval")

    async def resume(task, token):
        return await runner.resume_task(task, token)

    for twin in (runner.resume_task_sync, lambda *args: asyncio.run(resume(*args))):
        token = runner.run_task_sync(task).checkpoint_token
        with pytest.warns(DeprecationWarning, match="approve=True") as caught:
            assert twin(task, token).output == "done"
        assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("policy", [{"approval": "durable"}, {"review": "dry_run"}])
def test_single_calls_are_decided_and_edited(runner, bank, tmp_path, policy):
    task = bank.task([PAY, PAY], "done", **policy)
    paused = runner.run_task_sync(task)
    token, id = paused.checkpoint_token, paused.checkpoint_gate.tool_calls[1].id
    before = contents(tmp_path)
    for calls in ({"other": {}}, {id: {"aprove": True}}, {id: {"arguments": {"amount": "much"}}}):
        with pytest.raises(Refused, match="calls"):
            runner.resume_task_sync(task, token, approve=True, calls=calls)
    assert contents(tmp_path) == before
    calls = {id: {"approve": True, "arguments": {"amount": 3}}}
    assert runner.resume_task_sync(task, token, False, "Less.", calls=calls).output == "done"
    assert task.model.heard[-1] == "The call was not approved. Less. paid 3"


def test_a_toolset_that_changed_pauses_again(runner, bank):
    def pay(amount: str) -> None:
        bank.calls.append("changed")

    task = replace(bank.pausing("approval"), tools=[FunctionToolset(bank.tools)])
    first = runner.run_task_sync(task)
    changed = replace(task, tools=[FunctionToolset([pay])])
    second = runner.resume_task_sync(changed, first.checkpoint_token, approve=True)
    assert bank.calls == [] and '"pay" has changed' in second.checkpoint_gate.violation
    assert runner.checkpoints() == [second] and second.checkpoint_token != first.checkpoint_token


class Receipt(BaseModel):
    amount: int


@pytest.mark.parametrize("id", ["order-1", "", "../x", "é\ud800"])
def test_an_id_gives_the_checkpoint_and_then_the_result(runner, bank, tmp_path, id):
    task = bank.task(PAY, ("final_result", {"amount": 5}), approval="durable", output=Receipt)
    paused = runner.run_task_sync(task, id=id)
    assert runner.run_task_sync(task, id=id) == paused
    done = runner.resume_task_sync(task, paused.checkpoint_token, approve=True)
    assert runner.run_task_sync(replace(task, model=None), id=id) == done
    assert (done.output, bank.calls, len(task.model.heard)) == (Receipt(amount=5), ["pay"], 2)
    with pytest.raises(Refused, match="another prompt"):
        runner.run_task_sync(replace(task, prompt="Pay twice."), id=id)
    runner.release(id)
    assert sessions(tmp_path) == set()


def test_an_id_gives_the_failure(runner, bank):
    task = bank.task(RuntimeError("down"))
    assert runner.run_task_sync(task, id="a") == runner.run_task_sync(task, id="a")
    assert len(task.model.heard) == 1


def test_an_id_goes_on_with_a_task_that_died(runner, bank):
    task = bank.pausing("approval")
    with pytest.raises(Died):
        runner.run_task_sync(replace(task, model=Script(die)), id="a")
    token = runner.run_task_sync(task, id="a").checkpoint_token
    with pytest.raises(Died):
        runner.resume_task_sync(dying(task), token, approve=True)
    assert (runner.run_task_sync(task, id="a").output, bank.calls) == ("done", ["pay"])


def test_an_id_survives_a_torn_first_line(runner, bank, tmp_path):
    task = bank.task("done")
    log = tmp_path / "tasks" / runner.run_task_sync(task, id="a").session_id / "events.jsonl"
    log.write_bytes(log.read_bytes()[:20])
    assert runner.run_task_sync(task, id="a").output == "done"
    assert runner.run_task_sync(task, id="a").output == "done" and len(task.model.heard) == 2


def test_an_id_that_is_running_is_busy(runner, bank):
    async def twice():
        both = (runner.run_task(bank.task(NOTE, "done"), id="a") for _ in range(2))
        return await asyncio.gather(*both, return_exceptions=True)

    first, second = asyncio.run(twice())
    assert (first.output, type(second).__name__, bank.calls) == ("done", "Busy", ["note"])


def judge(*replies):
    return Task("Judge.", Script(*replies))


@pytest.mark.parametrize(
    "orchestrate",
    [
        lambda runner, task, id: cascade(
            runner, task, models=[Script(NOTE, RuntimeError()), task.model], id=id
        ),
        lambda runner, task, id: verify(runner, task, verifier=judge(verdict(True)), id=id),
        lambda runner, task, id: teacher(runner, task, model=Script("Try."), id=id),
        lambda runner, task, id: team(
            runner, [replace(task, model=Script(NOTE, "ok")), task], lead=judge("done"), id=id
        ),
    ],
    ids=["cascade", "verify", "teacher", "team"],
)
def test_an_orchestrator_carries_on_after_a_pause(runner, bank, tmp_path, orchestrate):
    task = bank.pausing("approval")
    paused = asyncio.run(orchestrate(runner, task, "job"))
    assert asyncio.run(orchestrate(runner, task, "job")) == paused
    with pytest.raises(Refused, match="pinned"):
        runner.release("job")
    runner.resume_task_sync(task, paused.checkpoint_token, approve=True)
    assert [asyncio.run(orchestrate(runner, task, "job")).output for _ in range(2)] == ["done"] * 2
    assert bank.calls in (["pay"], ["note", "pay"])
    runner.release("job")
    assert sessions(tmp_path) == set()
