"""Ways to combine tasks. None can resume a pause, so each maps it and stops."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol

import pydantic
import pydantic_core

from wfengine.errors import Refused
from wfengine.running.task_results import TaskResult, TaskStatus, map_nested_suspend
from wfengine.shape import is_durable_pause
from wfengine.tasks.sessions import part_id
from wfengine.tasks.task import Task


class TaskRunner(Protocol):
    async def run_task(self, task: Task, *, id: str | None = None) -> TaskResult: ...

    def release(self, session_id: str) -> None: ...


class Verdict(pydantic.BaseModel):
    """Whether the work is good enough, and if not, what must change."""

    accepted: bool
    objections: str = ""


async def cascade(
    runner: TaskRunner,
    task: Task,
    *,
    models: Iterable[Any],
    accept: Callable[[TaskResult], bool | Awaitable[bool]] | None = None,
    id: str | None = None,
) -> TaskResult:
    """Tries each model until one completes the task with a result that `accept` takes."""
    models = [models] if isinstance(models, str) else list(models)
    _require_some(len(models), "models")
    for number, model in enumerate(models, 1):
        result = await _run(runner, replace(task, model=model), id, f"model-{number}")
        if result.checkpoint_token:
            return result
        if result.status is TaskStatus.COMPLETED:
            verdict = accept(result) if accept else True
            if await verdict if inspect.isawaitable(verdict) else verdict:
                return result
            result = _not_accepted(result, "no model's result was accepted")
    return result


async def verify(
    runner: TaskRunner, task: Task, *, verifier: Task, rounds: int = 3, id: str | None = None
) -> TaskResult:
    """Has `verifier` judge the work and sends its objections back, for up to `rounds` attempts."""
    _require_some(rounds, "rounds")
    attempt = task
    for number in range(1, rounds + 1):
        result = await _run(runner, attempt, id, f"attempt-{number}")
        if result.status is not TaskStatus.COMPLETED:
            return result
        work = _as_text(result.output)
        judge = _with(_harmless(verifier), task=task.prompt, work=work)
        judged = await _run(runner, replace(judge, output=Verdict), id, f"verdict-{number}")
        if judged.status is not TaskStatus.COMPLETED:
            return judged
        if judged.output.accepted:
            return result
        attempt = _with(task, your_last_attempt=work, objections=judged.output.objections)
    return _not_accepted(result, f"the verifier still objects: {judged.output.objections}")


async def teacher(
    runner: TaskRunner, task: Task, *, model: Any, rounds: int = 2, id: str | None = None
) -> TaskResult:
    """After a failure, gets advice from `model` and tries again, up to `rounds` times."""
    _require_some(rounds, "rounds")
    result = await _run(runner, task, id, "attempt-1")
    for number in range(1, rounds + 1):
        if result.status is TaskStatus.COMPLETED or result.checkpoint_token:
            break
        request = Task(
            "Another agent failed at this task. Advise it how to succeed.", model, task.tools
        )
        request = _with(_harmless(request), task=task.prompt, failure=result.error_message)
        advice = await _run(runner, request, id, f"advice-{number}")
        if advice.status is not TaskStatus.COMPLETED:
            return advice
        result = await _run(runner, _with(task, advice=advice.output), id, f"attempt-{number + 1}")
    return result


async def team(
    runner: TaskRunner,
    tasks: Iterable[Task],
    *,
    lead: Task,
    concurrency: int = 4,
    id: str | None = None,
) -> TaskResult:
    """Runs the members at once, then has `lead` combine their results."""
    members = list(tasks)
    _require_some(len(members), "tasks")
    _require_some(concurrency, "members at once (concurrency)")
    results: dict[int, TaskResult] = {}
    refusals: list[Refused] = []
    waiting = iter(enumerate(members))

    async def work() -> None:
        for index, member in waiting:
            if refusals or any(each.checkpoint_token for each in results.values()):
                return
            try:
                results[index] = await _run(runner, member, id, f"member-{index + 1}")
            except Refused as refusal:
                refusals.append(refusal)

    await asyncio.gather(*(work() for _ in range(min(concurrency, len(members)))))
    # A pause comes before any error, since its token must reach the caller.
    for _, result in sorted(results.items()):
        if result.checkpoint_token:
            return result
    if refusals:
        raise refusals[0]
    reports = {
        f"member_{index + 1}": f"{members[index].prompt}\n\n{_report(result)}"
        for index, result in sorted(results.items())
    }
    return await _run(runner, _with(_unable_to_pause(lead), **reports), id, "lead")


async def _run(runner: TaskRunner, task: Task, id: str | None, part: str) -> TaskResult:
    """A result with a token is a mapped pause, and its session stays pinned."""
    if id is not None:  # The session stays, so that the next call collects its result.
        return map_nested_suspend(await runner.run_task(task, id=part_id(id, part)))
    result = await runner.run_task(task)
    if not is_durable_pause(result.status) and not result.checkpoint_token:
        runner.release(result.session_id)
    return map_nested_suspend(result)


def _harmless(task: Task) -> Task:
    return replace(task, read_only=True, approval="deny", review=None)


def _unable_to_pause(task: Task) -> Task:
    if task.review:  # It is there to hold back changes, so without it the task may make none.
        return _harmless(task)
    return replace(task, approval="deny") if task.approval == "durable" else task


def _with(base: Task, /, **sections: str | None) -> Task:
    added = (f"<{title}>\n{text}\n</{title}>" for title, text in sections.items())
    return replace(base, prompt="\n\n".join([base.prompt, *added]))


def _report(result: TaskResult) -> str:
    if result.status is TaskStatus.COMPLETED:
        return _as_text(result.output)
    return f"This member failed: {result.error_message}"


def _as_text(output: Any) -> str:
    return (
        output if isinstance(output, str) else pydantic_core.to_json(output, fallback=str).decode()
    )


def _not_accepted(result: TaskResult, message: str) -> TaskResult:
    return replace(
        result, status=TaskStatus.FAILED, error_code="result.rejected", error_message=message
    )


def _require_some(count: int, option: str) -> None:
    if count < 1:
        raise ValueError(f"the number of {option} must be at least 1, not {count}")
