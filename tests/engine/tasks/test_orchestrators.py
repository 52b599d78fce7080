import asyncio
from dataclasses import replace

import pytest

from tests.engine.tasks.support import NOTE, PAY, Script, sessions, verdict
from wfengine import Refused, Task, cascade, teacher, team, verify

# `later` is the model of whatever the orchestrator would start after its worker.
ORCHESTRATORS = {
    "cascade": lambda runner, task, later: cascade(runner, task, models=[task.model, later]),
    "verify": lambda runner, task, later: verify(runner, task, verifier=Task("Judge.", later)),
    "teacher": lambda runner, task, later: teacher(runner, task, model=later),
    "team": lambda runner, task, later: team(
        runner, [task, Task("Next.", later)], lead=Task("Sum up.", later), concurrency=1
    ),
}


@pytest.mark.parametrize("name", ORCHESTRATORS)
def test_a_nested_pause_stops_all_and_reaches_the_caller(runner, bank, kind, code, name, tmp_path):
    task, later = bank.pausing(kind), Script("unwanted")
    result = asyncio.run(ORCHESTRATORS[name](runner, task, later))
    [checkpoint] = runner.checkpoints()
    assert result == replace(checkpoint, status="failed", error_code=code)
    assert result.checkpoint_gate.kind == kind
    assert (len(task.model.heard), bank.calls, sessions(tmp_path)) == (1, [], {result.session_id})
    with pytest.raises(Refused, match="pinned"):
        runner.release(result.session_id)

    assert runner.resume_task_sync(task, result.checkpoint_token, approve=True).output == "done"
    assert (bank.calls, later.heard) == (["pay"], [])


@pytest.mark.parametrize("name", ORCHESTRATORS)
def test_a_later_pause_keeps_only_its_own_session(runner, bank, name, tmp_path):
    first = "draft" if name == "verify" else OSError("no luck")
    replies = iter([first, PAY])
    task = bank.task(lambda heard: next(replies), "done", approval="durable")
    if name in ("cascade", "team"):
        later = task.model
    else:
        later = Script(verdict(False, "Unpaid.") if name == "verify" else "Try paying.")
    if name == "team":
        job = team(runner, [task, task], lead=task, concurrency=1)
    else:
        job = ORCHESTRATORS[name](runner, task, later)
    result = asyncio.run(job)
    assert (result.error_code, sessions(tmp_path)) == ("unexpected.suspended", {result.session_id})
    assert runner.resume_task_sync(task, result.checkpoint_token, approve=True).output == "done"
    assert bank.calls == ["pay"]


def test_cascade_escalates_until_a_result_is_accepted(runner, tmp_path):
    async def accept(result):
        return result.output == "good"

    models = [Script(OSError("down")), Script("poor"), Script("good"), Script("unwanted")]
    result = asyncio.run(cascade(runner, Task("Go."), models=models, accept=accept))
    assert (result.output, models[-1].heard, sessions(tmp_path)) == ("good", [], set())


def test_cascade_fails_when_nothing_is_accepted(runner):
    job = cascade(runner, Task("Go."), models=[Script("poor")], accept=lambda result: False)
    result = asyncio.run(job)
    assert (result.status, result.error_code) == ("failed", "result.rejected")
    assert result.output == "poor"


def test_verify_sends_objections_back(runner, tmp_path):
    worker = Script(lambda heard: "long" if "Too short." in heard else "brief")
    judge = Script(lambda heard: verdict("long" in heard, "Too short."))
    result = asyncio.run(verify(runner, Task("Go.", worker), verifier=Task("Judge.", judge)))
    assert (result.status, result.output, sessions(tmp_path)) == ("completed", "long", set())


def test_verify_gives_up_after_its_rounds(runner):
    task, verifier = Task("Go.", Script("draft")), Task("Judge.", Script(verdict(False, "No.")))
    result = asyncio.run(verify(runner, task, verifier=verifier, rounds=2))
    assert (result.error_code, len(task.model.heard)) == ("result.rejected", 2)


@pytest.mark.parametrize("policy", [{"approval": "durable"}, {"review": "plan"}])
def test_a_verifier_can_neither_change_things_nor_pause(runner, bank, policy):
    verifier = bank.task(PAY, verdict(True), **policy)
    result = asyncio.run(verify(runner, Task("Go.", Script("draft")), verifier=verifier))
    assert (result.output, verifier.model.offered[0], bank.calls) == ("draft", {"look"}, [])


def test_a_teacher_advises_and_changes_nothing(runner, bank, tmp_path):
    task = bank.task(lambda heard: "done" if "Go slowly." in heard else OSError("no luck"))
    adviser = Script(NOTE, "Go slowly.")
    result = asyncio.run(teacher(runner, task, model=adviser))
    assert (result.output, adviser.offered[0], bank.calls) == ("done", {"look"}, [])
    assert "no luck" in adviser.heard[0]
    assert sessions(tmp_path) == set()


def test_a_teacher_gives_up_after_its_rounds(runner, bank):
    adviser = Script("Go slowly.")
    result = asyncio.run(teacher(runner, bank.task(OSError("no luck")), model=adviser))
    assert (result.error_code, len(adviser.heard)) == ("agent.failed", 2)


def test_the_lead_hears_of_each_result_and_failure(runner, tmp_path):
    members = [Task("Count.", Script("seven")), Task("Weigh.", Script(OSError("no scales")))]
    result = asyncio.run(team(runner, members, lead=Task("Sum up.", Script(lambda heard: heard))))
    assert "Count.\n\nseven" in result.output
    assert "Weigh.\n\nThis member failed" in result.output
    assert sessions(tmp_path) == set()


@pytest.mark.parametrize(
    "policy", [{"approval": "durable"}, {"review": "plan"}, {"review": "dry_run"}]
)
def test_the_lead_cannot_pause(runner, bank, policy):
    lead = bank.task(PAY, "done", **policy)
    result = asyncio.run(team(runner, [Task("Go.", Script("fine"))], lead=lead))
    assert (result.output, bank.calls) == ("done", [])


def test_when_several_members_pause_none_is_lost(runner, bank, tmp_path):
    members = [bank.task("fine"), bank.pausing("plan"), bank.pausing("approval"), Task("No model.")]
    result = asyncio.run(team(runner, members, lead=bank.task("unwanted")))
    checkpoints = runner.checkpoints()
    assert result.checkpoint_gate.kind == "plan"
    assert {each.checkpoint_gate.kind for each in checkpoints} == {"plan", "approval"}
    assert sessions(tmp_path) == {each.session_id for each in checkpoints}


def test_an_orchestrator_with_nothing_to_try_is_refused(runner):
    with pytest.raises(ValueError, match="number of models"):
        asyncio.run(cascade(runner, Task("Go."), models=[]))
