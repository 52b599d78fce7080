"""Finds runs in a namespace."""

import asyncio
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from temporalio.client import Client, WorkflowExecution, WorkflowExecutionStatus

from wfengine.errors import NotFound, Refused
from wfengine.running.runs import Question, Run, Status, unreadable_run
from wfengine.shape import quoted
from wfengine.store.folders import ID, name_for
from wfengine.store.log import now
from wfengine.temporal import wire
from wfengine.temporal.history import read_run
from wfengine.temporal.snapshot import Snapshot

OURS = f"WorkflowType = '{wire.WORKFLOW_TYPE}'"

_MOST_NAMED = 5
_READ_AT_ONCE = 16
# The index may hear that an execution has ended before it hears of its successor.
_INDEX_LAG = timedelta(seconds=30)


async def run_with_id(client: Client, run_id: str) -> Snapshot | None:
    """By its whole id, generated or chosen."""
    generated = await read_run(client, run_id) if ID.fullmatch(run_id) else None
    return generated or await read_run(client, name_for(run_id))


async def find_run(client: Client, prefix: str) -> Snapshot:
    """Raises `Refused` unless that is a run's id, or the start of exactly one generated id."""
    ids: list[str] = []
    if isinstance(prefix, str):
        if snapshot := await run_with_id(client, prefix):
            return snapshot
        if re.fullmatch("id-[0-9a-f]{32}", prefix):  # As the command prints an awkward id.
            ids = [prefix]
        elif re.fullmatch("[0-9a-f]{1,11}", prefix):
            listed = client.list_workflows(f"{OURS} AND WorkflowId STARTS_WITH '{prefix}'")
            ids = sorted({execution.id async for execution in listed})
    found = [each for name in ids[:_MOST_NAMED] if (each := await read_run(client, name))]
    if len(found) > 1:
        raise Refused(
            f"{quoted(prefix)} could be any of {', '.join(each.state.id for each in found)}"
        )
    if not found:
        raise NotFound(f"there is no run {quoted(prefix)} in namespace {client.namespace}")
    return found[0]


async def list_runs(
    client: Client, scope: str, status: Status | None, workflow: str | None, limit: int | None
) -> list[Run]:
    """Oldest first. One whose log cannot be read is listed as crashed, with the reason."""
    runs: list[Run] = []
    with_completed = status in (None, Status.COMPLETED)
    async for each in _newest_first(client, scope, workflow, with_completed):
        run = each.as_run() if isinstance(each, Snapshot) else each
        if status in (None, run.status) and workflow in (None, run.workflow):
            runs.append(run)
        if limit is not None and len(runs) >= limit:
            break
    return sorted(runs[:limit], key=lambda run: run.created_at)


async def list_questions(client: Client, scope: str, workflow: str | None) -> list[Question]:
    questions = [
        question
        async for each in _newest_first(client, scope, workflow, with_completed=False)
        if isinstance(each, Snapshot) and workflow in (None, each.state.workflow)
        for question in each.state.questions.answerable(now())
    ]
    return sorted(questions, key=lambda question: question.asked_at)


async def _newest_first(
    client: Client, scope: str, workflow: str | None, with_completed: bool
) -> AsyncIterator[Snapshot | Run]:
    """The index only rules runs out. What is given comes from their histories."""
    wanted = "ExecutionStatus != 'ContinuedAsNew'"
    if not with_completed:
        wanted += " AND ExecutionStatus != 'Completed'"
    lately = (datetime.now(UTC) - _INDEX_LAG).isoformat()
    latest: dict[str, WorkflowExecution] = {}
    async for each in client.list_workflows(f"{scope} AND (({wanted}) OR CloseTime > '{lately}')"):
        if each.id not in latest or each.start_time > latest[each.id].start_time:
            latest[each.id] = each
    dated: list[tuple[float, str]] = []
    for each in latest.values():
        label = await each.memo_value(wire.LABEL, None)  # An earlier release wrote none.
        name, at = wire.decode(label) if label else (workflow, each.start_time.timestamp())
        is_left_out = each.status == WorkflowExecutionStatus.COMPLETED and not with_completed
        if workflow in (None, name) and not is_left_out:
            dated.append((at, each.id))
    dated.sort(reverse=True)
    for start in range(0, len(dated), _READ_AT_ONCE):
        batch = dated[start : start + _READ_AT_ONCE]
        for found in await asyncio.gather(*(_read(client, name) for _, name in batch)):
            if found:
                yield found


async def _read(client: Client, workflow_id: str) -> Snapshot | Run | None:
    try:
        return await read_run(client, workflow_id)
    except Refused as refusal:
        return unreadable_run(workflow_id, str(refusal))
