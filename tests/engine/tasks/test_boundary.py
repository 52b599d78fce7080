import subprocess
import sys
from dataclasses import dataclass

import pytest

import wfengine
from wfengine import Refused, Retry, Step, TaskResult, Workflow, map_nested_suspend

DOCUMENTED = """AgentStep CommitError CommittedWorkflow Context Questionnaire Retry Runner Step Task
TaskResult UNEXPECTED_NEEDS_REVIEW UNEXPECTED_SUSPENDED Workflow cascade is_durable_pause
is_valid_resume_key map_nested_suspend read_only requires_approval resolve_isolation safe_key step
TaskStatus teacher team verify"""


@dataclass
class Report:
    result: TaskResult


def test_a_result_that_is_no_pause_passes_as_it_is(runner, bank):
    for reply in ("done", OSError("no luck")):
        result = runner.run_task_sync(bank.task(reply))
        assert not wfengine.is_durable_pause(result.status)
        assert map_nested_suspend(result) is result


@pytest.mark.parametrize(
    "wrap",
    [lambda result: result, map_nested_suspend, lambda result: {"a": [result]}, Report],
    ids=["paused", "mapped", "deep in a dict", "in an object"],
)
def test_a_step_that_returns_a_pause_crashes_its_run(runner, bank, kind, code, wrap):
    task, attempts = bank.pausing(kind), []

    async def delegate():
        attempts.append(1)
        return "already paid" if bank.calls else wrap(await runner.run_task(task))

    flow = Workflow("flow").then(Step("delegate", delegate, retry=Retry(3), optional=True)).commit()
    run = runner.run_sync(flow)
    [checkpoint] = runner.checkpoints()
    assert (run.status, run.error.code, len(attempts)) == ("crashed", code, 1)
    assert runner.get(run.id).error.checkpoint_token == checkpoint.checkpoint_token
    with pytest.raises(Refused, match="checkpoint"):
        runner.resume_sync(flow, run.id)

    runner.resume_task_sync(task, run.error.checkpoint_token, approve=True)
    assert (runner.resume_sync(flow, run.id).output, bank.calls) == ("already paid", ["pay"])


def test_every_pause_that_a_step_returns_blocks_a_resume(runner, bank):
    task = bank.pausing("approval")

    async def delegate():
        return "paid" if bank.calls else [await runner.run_task(task) for _ in range(2)]

    flow = Workflow("flow").then(Step("delegate", delegate)).commit()
    run = runner.run_sync(flow)
    runner.resume_task_sync(task, run.error.checkpoint_token, approve=True)
    with pytest.raises(Refused, match="checkpoint"):
        runner.resume_sync(flow, run.id)
    runner.resume_task_sync(task, runner.checkpoints()[0].checkpoint_token, approve=True)
    assert runner.resume_sync(flow, run.id).output == "paid"


def test_a_step_may_return_a_finished_result(runner, bank):
    def delegate() -> TaskResult:
        return runner.run_task_sync(bank.task("done"))

    run = runner.run_sync(Workflow("flow").then(Step("delegate", delegate)).commit())
    assert (run.output.status, run.output.output) == ("completed", "done")


def test_every_documented_name_is_exported():
    assert set(DOCUMENTED.split()) <= set(wfengine.__all__)
    assert [name for name in wfengine.__all__ if not hasattr(wfengine, name)] == []


def run_python(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def test_importing_the_engine_loads_no_heavy_library():
    modules = run_python("import sys, wfengine; print(*sys.modules)").split()
    assert {"libcst", "pydantic", "pydantic_ai", "temporalio"}.isdisjoint(modules)


def test_without_the_extra_a_task_says_what_to_install(tmp_path):
    program = f"""
import sys
sys.modules["pydantic_ai"] = None
from wfengine import Refused, Runner, Task
try:
    Runner({str(tmp_path)!r}).run_task_sync(Task("Go.", "test"))
except Refused as refusal:
    print(refusal)
"""
    assert "wflint[agents]" in run_python(program)
