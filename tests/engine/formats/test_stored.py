"""Runs, a task and Temporal histories, as the release of each format really left them."""

import asyncio
import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from tests.engine.formats import refunds
from tests.engine.support import in_loop
from wfengine import Refused, Runner, StaleAnswer
from wfengine.temporal import wire
from wfengine.temporal.execution import Execution
from wfengine.temporal.hosts import Host

STORED = Path(__file__).parents[3] / "fixtures" / "stored-runs"
FLOW, YES = refunds.build(), {"ok": True}


@pytest.fixture(params=["format-1-refunds", "format-2-refunds"])
def stored(request):
    refunds.paid.clear()
    return STORED / request.param


def histories_of(file):
    return [WorkflowHistory.from_json(file.stem, each) for each in json.loads(file.read_text())]


@pytest.fixture(params=["local", "temporal"])
def restore(request, stored, tmp_path):
    """Gives a runner, and the id of the stored run of that name."""
    ids = json.loads((stored / "ids.json").read_text())[request.param]
    shutil.copytree(stored / request.param, tmp_path / "store")
    if request.param == "local":
        yield lambda name: (Runner(tmp_path / "store"), ids[name])
        return
    cluster, handles = request.getfixturevalue("cluster"), []

    def park(name):
        started = histories_of(stored / "temporal" / f"{ids[name]}.json")[-1].events[0]
        packed = started.workflow_execution_started_event_attributes.input.payloads[0].data
        starting = cluster.client.start_workflow(
            wire.WORKFLOW_TYPE, packed, id=ids[name], task_queue=cluster.queue
        )
        asyncio.run(starting)
        handles.append(cluster.client.get_workflow_handle(ids[name]))
        return cluster.backend(), ids[name]

    yield park
    if asyncio.run(handles[0].describe()).close_time is None:
        asyncio.run(handles[0].terminate())


def test_pending_questions_have_ids_that_count_once(restore):
    runner, run_id = restore("asking")
    vote, clock = runner.get(run_id).pending
    assert (vote.text, vote.run_id) == ("Refund 10?", run_id) and vote.asked_at
    assert runner.resume_sync(FLOW, run_id, {vote.id: YES}).pending == [clock]
    with pytest.raises(StaleAnswer):
        runner.resume_sync(FLOW, run_id, {vote.id: YES})
    assert runner.resume_sync(FLOW, run_id, {clock.id: YES}).pending[0].kind == "approval"


@in_loop
async def test_a_stored_run_is_listed_answered_and_served(stored, tmp_path):
    run_id = json.loads((stored / "ids.json").read_text())["local"]["asking"]
    runner = Runner(shutil.copytree(stored / "local", tmp_path / "store"))
    async with runner.serving(FLOW):
        for answer in (YES, YES, {"approve": True}):
            question = next(each for each in runner.questions() if each.run_id == run_id)
            await runner.answer(FLOW, run_id, {question.id: answer})
            run = await runner.wait(run_id)
    assert run.output == "Ok." and run.version is None and run.created_at < run.updated_at


def test_a_changed_text_is_asked_again(restore):
    runner, run_id = restore("asking")
    vote = runner.get(run_id).pending[0]
    again = runner.resume_sync(refunds.build(factor=100), run_id, {vote.id: YES}).pending
    assert "Refund 1000?" in [each.text for each in again if each.violation]


def test_an_approval_goes_on_in_its_conversation(restore):
    runner, run_id = restore("approving")
    [question] = runner.get(run_id).pending
    assert [(call.name, call.arguments) for call in question.calls] == [("pay", {"amount": 7})]
    assert runner.resume_sync(FLOW, run_id, {question.id: {"approve": True}}).output == "Ok."
    assert refunds.paid == [7]


def test_a_cancelled_run_is_revived_by_path_alone(restore):
    runner, run_id = restore("cancelled")
    pending = runner.get(run_id).pending
    with pytest.raises(StaleAnswer, match="cancelled"):
        runner.resume_sync(FLOW, run_id, {pending[0].id: YES})
    run = runner.resume_sync(FLOW, run_id, {each.path: YES for each in pending})
    assert [each.kind for each in run.pending] == ["approval"]


def test_a_task_goes_on_from_its_checkpoint(stored, tmp_path):
    runner = Runner(shutil.copytree(stored / "local", tmp_path / "store"))
    [paused] = runner.checkpoints()
    result = runner.resume_task_sync(refunds.task, paused.checkpoint_token, approve=True)
    assert (result.output, refunds.paid) == ("Ok.", [7])


def test_a_worker_replays_every_stored_execution(stored, tmp_path, monkeypatch):
    async def replay(history):
        runner = UnsandboxedWorkflowRunner()
        replayer = Replayer(workflows=[Execution], unsandboxed_workflow_runner=runner)
        return (await replayer.replay_workflow(history)).replay_failure

    hosts = defaultdict(lambda: Host({FLOW.name: FLOW}, tmp_path))
    monkeypatch.setattr("wfengine.temporal.execution.HOSTS", hosts)
    run_id = json.loads((stored / "ids.json").read_text())["temporal"]["approving"]
    histories = histories_of(stored / "temporal" / f"{run_id}.json")
    assert [asyncio.run(replay(each)) for each in histories] == [None] * 4


def test_old_lines_stay_as_they_are_and_new_ones_are_checked(stored, tmp_path):
    runner = Runner(store := shutil.copytree(stored / "local", tmp_path / "store"))
    run_id = json.loads((stored / "ids.json").read_text())["local"]["asking"]
    old = (log := store / run_id / "events.jsonl").read_bytes()
    runner.resume_sync(FLOW, run_id, {runner.get(run_id).pending[0].id: YES})
    assert log.read_bytes().startswith(old)
    log.write_bytes(old + log.read_bytes()[len(old) :].replace(b"true", b"false"))
    with pytest.raises(Refused, match="checksum"):
        runner.get(run_id)
