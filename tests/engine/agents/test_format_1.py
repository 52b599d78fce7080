"""Conversations, approvals and tasks that the first release stored."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.engine.agents.scripts import answer

STORED = Path(__file__).parents[3] / "fixtures" / "stored-agents" / "format-1"


@pytest.fixture
def program(store):
    shutil.copytree(STORED / "store", store)
    return SimpleNamespace(**runpy.run_path(str(STORED / "program.py")))


def run_of(runner, name):
    return next(run for run in runner.runs() if run.workflow == name)


@pytest.mark.parametrize("name", ["plain", "empty-id"])
def test_an_approval_resumes_and_runs_once(runner, program, name):
    failing = program.flow(name, program.model(after_paying=lambda: 1 / 0))
    run = answer(runner, failing, run_of(runner, name), approve=True)
    assert "ZeroDivisionError" in run.error.message
    run = runner.resume_sync(program.flow(name, program.model()), run.id)
    assert (run.output, program.payments) == ("7", [1])  # It saw seven messages.


def test_a_stored_call_can_be_edited(runner, program):
    edit = {"a": {"arguments": {"amount": 9}}}
    flow = program.flow("plain", program.model())
    answer(runner, flow, run_of(runner, "plain"), approve=True, calls=edit)
    assert program.payments == [9]


def test_a_removed_tool_is_noticed(runner, program):
    flow = program.flow("plain", program.model(), tools=[])
    run = answer(runner, flow, run_of(runner, "plain"), approve=True)
    assert '"pay" has been removed' in run.pending[0].violation


def test_a_stored_result_is_used(runner, store, program):
    name = "paid-then-killed"
    run = runner.resume_sync(program.flow(name, program.model()), run_of(runner, name).id)
    assert (run.output, program.payments) == ("7", [])
    assert b'"1 EUR"' in (store / run.id / "conversations" / "@main.jsonl").read_bytes()


def test_a_task_with_a_partial_resumes(runner, program):
    [paused] = runner.checkpoints()
    task = program.task(program.model(), program.pay_dollars)
    assert runner.resume_task_sync(task, paused.checkpoint_token, approve=True).output == "1 USD"


def test_a_task_that_was_killed_after_its_decision_goes_on(runner, store, program):
    [approvals] = store.glob("tasks/*/approvals")
    _, paused, _ = map(json.loads, (approvals.parent / "events.jsonl").read_bytes().splitlines())
    result = runner.resume_task_sync(program.task(program.model()), paused["token"], approve=True)
    assert (result.output, program.payments) == ("1 EUR", [])
