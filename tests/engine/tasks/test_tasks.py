import asyncio
from dataclasses import replace

import pytest
from pydantic import BaseModel

from tests.engine.tasks.support import LOOK, NOTE, PAY, Script, sessions
from wfengine import Refused, Runner, Task, is_durable_pause


class Receipt(BaseModel):
    total: int


def test_a_task_gives_typed_output_across_a_pause(runner, bank):
    task = bank.task(PAY, ("final_result", {"total": 5}), output=Receipt, approval="durable")
    result = runner.resume_task_sync(
        task, runner.run_task_sync(task).checkpoint_token, approve=True
    )
    assert (result.status, result.output) == ("completed", Receipt(total=5))


def test_the_model_may_come_from_the_runner(tmp_path):
    assert Runner(tmp_path, model=Script("hello")).run_task_sync(Task("Greet.")).output == "hello"


@pytest.mark.parametrize(("policy", "calls"), [({}, []), ({"approval": "allow"}, ["pay"])])
def test_only_durable_approval_pauses(runner, bank, policy, calls):
    assert runner.run_task_sync(bank.task(PAY, "done", **policy)).status == "completed"
    assert bank.calls == calls


def test_a_pause_pins_its_session_until_it_is_decided(runner, bank, kind, tmp_path):
    task = bank.pausing(kind)
    paused = runner.run_task_sync(task)
    assert paused.status == ("suspended" if kind == "approval" else "needs_review")
    assert is_durable_pause(paused.status)
    assert (paused.checkpoint_gate.kind, bank.calls) == (kind, [])
    assert Runner(tmp_path).checkpoints() == [paused]
    with pytest.raises(Refused, match="pinned"):
        runner.release(paused.session_id)

    assert (
        Runner(tmp_path).resume_task_sync(task, paused.checkpoint_token, approve=True).output
        == "done"
    )
    assert (bank.calls, runner.checkpoints()) == (["pay"], [])
    runner.release(paused.session_id)
    assert sessions(tmp_path) == set()


def test_a_denial_tells_the_model_why(runner, bank):
    task = bank.pausing("approval")
    token = runner.run_task_sync(task).checkpoint_token
    assert runner.resume_task_sync(task, token, approve=False, reason="Too dear.").output == "done"
    assert bank.calls == []
    assert "Too dear." in task.model.heard[-1]


@pytest.mark.parametrize("review", ["plan", "dry_run"])
def test_a_rejected_review_ends_the_task(runner, bank, review):
    task = bank.pausing(review)
    result = runner.resume_task_sync(task, runner.run_task_sync(task).checkpoint_token, False)
    assert (result.status, result.error_code) == ("failed", "review.rejected")
    assert (bank.calls, runner.checkpoints()) == ([], [])


def test_read_only_neither_offers_nor_runs_other_tools(runner, bank):
    task = bank.task(NOTE, LOOK, "done", read_only=True, approval="allow")
    assert runner.run_task_sync(task).output == "done"
    assert (task.model.offered, bank.calls) == ([{"look"}] * 3, ["look"])


def test_a_plan_is_made_read_only_and_approves_no_tool(runner, bank):
    task = bank.task(LOOK, "I will pay.", PAY, "done", review="plan", approval="durable")
    planned = runner.run_task_sync(task)
    assert (planned.checkpoint_gate.plan, task.model.offered) == ("I will pay.", [{"look"}] * 2)
    held = runner.resume_task_sync(task, planned.checkpoint_token, approve=True)
    assert (held.status, bank.calls) == ("suspended", ["look"])
    with pytest.raises(Refused, match="has been used"):
        runner.resume_task_sync(task, planned.checkpoint_token, approve=True)
    assert runner.resume_task_sync(task, held.checkpoint_token, approve=True).output == "done"
    assert bank.calls == ["look", "pay"]


def test_a_dry_run_holds_every_call_that_is_not_read_only(runner, bank):
    task = bank.task([LOOK, NOTE, PAY], NOTE, "done", review="dry_run", approval="allow")
    first = runner.run_task_sync(task)
    held = first.checkpoint_gate.tool_calls
    assert [(call.name, call.arguments) for call in held] == [NOTE, PAY]
    assert bank.calls == ["look"]
    second = runner.resume_task_sync(task, first.checkpoint_token, approve=True)
    assert (second.status, sorted(bank.calls)) == ("needs_review", ["look", "note", "pay"])
    assert runner.resume_task_sync(task, second.checkpoint_token, approve=True).output == "done"
    assert sorted(bank.calls) == ["look", "note", "note", "pay"]


def test_the_checkpoint_holds_the_policy(runner, bank):
    task = bank.task(PAY, PAY, "done", approval="durable")
    token = runner.run_task_sync(task).checkpoint_token
    assert (
        runner.resume_task_sync(replace(task, approval="allow"), token, approve=True).status
        == "suspended"
    )
    assert bank.calls == ["pay"]


def test_an_error_is_a_failed_result(runner, bank):
    result = runner.run_task_sync(bank.task(OSError("no luck")))
    assert (result.status, result.error_code) == ("failed", "agent.failed")
    assert "no luck" in result.error_message


@pytest.mark.parametrize(
    ("task", "message"),
    [(Task("Go."), "no model"), (Task("Go.", Script(), ["pay"]), "tools or output")],
)
def test_a_task_that_cannot_start_stores_nothing(runner, tmp_path, task, message):
    with pytest.raises(Refused, match=message):
        runner.run_task_sync(task)
    assert sessions(tmp_path) == set()


@pytest.mark.parametrize("option", [{"approval": "Durable"}, {"review": "dry-run"}])
def test_a_misspelt_policy_is_refused(option):
    with pytest.raises(ValueError, match="must be one of"):
        Task("Go.", **option)


def test_a_cancelled_task_leaves_no_session(runner, tmp_path):
    async def cancel_midway():
        started = asyncio.Event()

        async def wait() -> None:
            started.set()
            await asyncio.Event().wait()

        job = asyncio.create_task(runner.run_task(Task("Go.", Script(("wait", {})), [wait])))
        await started.wait()
        assert len(sessions(tmp_path)) == 1
        job.cancel()
        with pytest.raises(asyncio.CancelledError):
            await job

    asyncio.run(cancel_midway())
    assert sessions(tmp_path) == set()
