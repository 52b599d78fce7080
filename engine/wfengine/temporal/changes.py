"""The requests that change a run on Temporal. Each returns once the history shows its effect."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any, cast

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from wfengine.errors import Busy, Refused
from wfengine.running.entries import Created, RunEntry
from wfengine.running.resuming import still_hold
from wfengine.running.runs import Status
from wfengine.store.log import now
from wfengine.temporal import wire
from wfengine.temporal.history import DELETED, read_again, read_run, until_closed
from wfengine.temporal.requests import following, sending
from wfengine.temporal.signals import with_answers
from wfengine.temporal.snapshot import Snapshot

_POLL_SECONDS = 0.05


async def create(client: Client, workflow_id: str, task_queue: str, created: Created) -> Snapshot:
    """The run of that id, which is an earlier one if there is any."""
    reuse = WorkflowIDReusePolicy.REJECT_DUPLICATE
    while True:
        if execution := await _begin(client, workflow_id, task_queue, [created], reuse):
            return Snapshot(workflow_id, execution, task_queue, 0, [created], [], is_parked=False)
        if existing := await read_run(client, workflow_id):
            return existing
        if reuse is not WorkflowIDReusePolicy.REJECT_DUPLICATE:
            raise Busy(f"the id {created['run']} is taken by a workflow that is no run")
        reuse = WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY  # The earlier one was deleted.


async def resume(client: Client, snapshot: Snapshot, opening: list[RunEntry]) -> Snapshot | None:
    """None if someone else came first. The entries must follow this very log or none."""
    if not snapshot.is_open:
        return await _restart(client, snapshot, opening)
    _require_room(wire.pack([*snapshot.log, *opening]))
    payload = _require_room(wire.shrink(wire.encode(opening)))
    with following(snapshot.state.id):
        await _signal(client, snapshot.workflow_id, snapshot.execution, wire.RESUME, payload)
        latest = await until_closed(client, snapshot)
    return latest if opening[0] in latest.log else None


async def answer(client: Client, snapshot: Snapshot, verdicts: list[RunEntry]) -> Snapshot | None:
    """None if the questions are no longer open as they were. It needs no worker."""
    at, request = now(), secrets.token_hex(8)
    for verdict in verdicts:
        verdict["at"] = at
    cast(Any, verdicts[0])["request"] = request
    if not (entries := with_answers(snapshot.state, verdicts)):
        return None
    if not snapshot.is_open:
        return await _restart(client, snapshot, entries)
    _require_room(wire.pack([*snapshot.log, *entries]))
    payload = _require_room(wire.shrink(wire.encode(verdicts)))

    def is_taken(latest: Snapshot) -> bool:
        return any(entry.get("request") == request for entry in reversed(latest.log))

    def is_decided(latest: Snapshot) -> bool:
        return is_taken(latest) or not (latest.is_open and still_hold(latest.state, verdicts, at))

    with following(snapshot.state.id):
        if not await _signal(client, snapshot.workflow_id, None, wire.ANSWER, payload):
            return None
        latest = await _read_until(client, snapshot, is_decided)
    return latest if is_taken(latest) else None


async def cancel(client: Client, snapshot: Snapshot) -> Snapshot:
    while snapshot.state.status is not Status.COMPLETED:
        if snapshot.is_open:
            if await _signal(client, snapshot.workflow_id, None, wire.CANCEL):
                return await _read_until(client, snapshot, _shows_a_cancel_after(snapshot))
        elif latest := await _restart(client, snapshot, [{"event": "cancelled", "at": now()}]):
            return latest
        snapshot = await read_again(client, snapshot)
    raise Refused(f"run {snapshot.state.id} has completed, so it cannot be cancelled")


async def delete(client: Client, snapshot: Snapshot) -> None:
    if snapshot.is_open and snapshot.state.status is Status.IN_PROGRESS:
        raise Busy(f"run {snapshot.state.id} is running right now")
    name, executions = snapshot.workflow_id, {snapshot.execution}
    # Temporal may take minutes to remove an execution, so a last one marks the run as gone.
    if not snapshot.is_open:
        log: list[RunEntry] = [snapshot.log[0], {"event": "cancelled", "at": now()}]
        reuse = WorkflowIDReusePolicy.ALLOW_DUPLICATE
        if not (marker := await _begin(client, name, snapshot.task_queue, log, reuse)):
            raise Busy(f"run {snapshot.state.id} has just been resumed by someone else")
        executions.add(marker)
    executions |= {each.run_id async for each in client.list_workflows(f"WorkflowId = '{name}'")}
    await client.get_workflow_handle(name).terminate(reason=DELETED)
    for each in executions:
        target = WorkflowExecution(workflow_id=name, run_id=each)
        request = DeleteWorkflowExecutionRequest(
            namespace=client.namespace, workflow_execution=target
        )
        try:
            await client.workflow_service.delete_workflow_execution(request)
        except RPCError as error:  # The index may list one that an earlier deletion has removed.
            if error.status != RPCStatusCode.NOT_FOUND:
                raise


def _shows_a_cancel_after(before: Snapshot) -> Callable[[Snapshot], bool]:
    def shows_it(latest: Snapshot) -> bool:
        is_later = latest.is_busy or latest.execution != before.execution
        has_cancel = any(each["event"] == "cancelled" for each in latest.log[len(before.settled) :])
        is_cancelled = latest.state.status is Status.CANCELLED
        return not latest.is_open or has_cancel or (is_later and is_cancelled)

    return shows_it


async def _read_until(
    client: Client, snapshot: Snapshot, condition: Callable[[Snapshot], bool]
) -> Snapshot:
    """Temporal keeps a signal out of the history while a worker is busy with the execution."""
    while not condition(latest := await read_again(client, snapshot)):
        await asyncio.sleep(_POLL_SECONDS)
    return latest


async def _restart(client: Client, ended: Snapshot, entries: list[RunEntry]) -> Snapshot | None:
    """On the run's own queue, and not over a completion, which may have come since it was read."""
    reuse = WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY
    if not await _begin(client, ended.workflow_id, ended.task_queue, [*ended.log, *entries], reuse):
        return None
    with following(ended.state.id):
        return await read_again(client, ended)


async def _begin(
    client: Client,
    workflow_id: str,
    task_queue: str,
    log: list[RunEntry],
    reuse: WorkflowIDReusePolicy,
) -> str | None:
    """The new execution's id, or None if the workflow id is in use."""
    packed, created = _require_room(wire.pack(log)), cast(Created, log[0])
    try:
        with sending(created["run"]):
            handle = await client.start_workflow(
                wire.WORKFLOW_TYPE,
                packed,
                id=workflow_id,
                task_queue=task_queue,
                id_reuse_policy=reuse,
                memo=wire.label_of(created),
            )
    except WorkflowAlreadyStartedError:
        return None
    return handle.result_run_id


async def _signal(
    client: Client, workflow_id: str, execution: str | None, name: str, *payload: bytes
) -> bool:
    """False if the execution has ended. Without one, it goes to the latest."""
    try:
        await client.get_workflow_handle(workflow_id, run_id=execution).signal(name, args=payload)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return False
    return True


def _require_room(payload: bytes) -> bytes:
    if len(payload) > wire.MAX_PAYLOAD_BYTES:
        raise Refused(f"that takes {len(payload):,} bytes, and Temporal allows 2 MB a payload")
    return payload
