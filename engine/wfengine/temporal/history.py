"""Reads a run from Temporal's history, which needs no worker."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import Client, WorkflowHistoryEventFilterType
from temporalio.service import RPCError, RPCStatusCode

from wfengine.errors import NotFound
from wfengine.running.entries import RunEntry
from wfengine.running.port import DEFINITION_CHANGED, TOO_LARGE
from wfengine.running.runs import Status
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.snapshot import Reply, Signal, Snapshot
from wfengine.temporal.watchdog import TOO_SLOW

DELETED = "deleted by wfengine"

_NONDETERMINISM = "TMPRL1100"
_SIGNALS = (wire.RESUME, wire.ANSWER, wire.CANCEL, wire.REPORT)


class _Gone(Exception):
    """The run has been deleted, or the workflow is not one of ours."""


async def read_run(client: Client, workflow_id: str) -> Snapshot | None:
    """The latest execution's log, with all that has happened in it. None for no run of ours."""
    execution = None
    try:
        while True:
            reader = _Reader(client, workflow_id)
            handle = client.get_workflow_handle(workflow_id, run_id=execution)
            async for event in handle.fetch_history_events():
                await reader.take(event)
            if not (execution := reader.next_execution):
                return reader.snapshot()
    except _Gone:
        return None
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return None


async def read_again(client: Client, earlier: Snapshot) -> Snapshot:
    if snapshot := await read_run(client, earlier.workflow_id):
        return snapshot
    raise NotFound(f"run {quoted(earlier.state.id)} has been deleted")


async def until_closed(client: Client, snapshot: Snapshot) -> Snapshot:
    """The run, once the snapshot's execution has ended."""
    handle = client.get_workflow_handle(snapshot.workflow_id, run_id=snapshot.execution)
    only_the_last = WorkflowHistoryEventFilterType.CLOSE_EVENT
    async for _ in handle.fetch_history_events(
        wait_new_event=True, event_filter_type=only_the_last
    ):
        break
    return await read_again(client, snapshot)


async def follow(client: Client, snapshot: Snapshot) -> AsyncIterator[Snapshot]:
    """The snapshot, and a new one after each change, until an execution ends with no successor."""
    yield snapshot
    while snapshot.is_open:
        reader, known = _Reader(client, snapshot.workflow_id), snapshot.last_event
        handle = client.get_workflow_handle(snapshot.workflow_id, run_id=snapshot.execution)
        try:
            async for event in handle.fetch_history_events(wait_new_event=True):
                if await reader.take(event) and event.event_id > known:
                    yield reader.snapshot()
        except _Gone:
            pass
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND and not _has_lost_its_place(error):
                raise
        yield (snapshot := await read_again(client, snapshot))


def _has_lost_its_place(error: RPCError) -> bool:
    """The server no longer takes the token of this wait, though the history can be read anew."""
    details = error.grpc_status.details
    return any(each.type_url.endswith(".CurrentBranchChangedFailure") for each in details)


class _Reader:
    """Takes the events of one execution, in order."""

    def __init__(self, client: Client, workflow_id: str) -> None:
        self._client = client
        self._workflow_id = workflow_id
        self._unlogged: list[Signal | Reply | RunEntry] = []
        self._is_open = True
        self._has_had_worker = False
        self.next_execution = ""

    def snapshot(self) -> Snapshot:
        return Snapshot(
            self._workflow_id,
            self._started.original_execution_run_id,
            self._started.task_queue.name,
            self._last_event,
            list(self._published),
            list(self._unlogged),
            self._is_parked,
            self._is_open,
            self._has_had_worker,
        )

    async def take(self, event: HistoryEvent) -> bool:
        """Whether it is a signal or has entries, which a follower would want to know at once."""
        kind, at = str(event.WhichOneof("attributes")), event.event_time.ToMilliseconds() / 1000
        self._last_event = event.event_id
        match kind.removesuffix("_event_attributes"):
            case "workflow_execution_started":
                await self._begin(event)
            case "workflow_task_started":
                self._has_had_worker = True
            case "activity_task_scheduled":
                request = event.activity_task_scheduled_event_attributes.input
                return self._add(wire.decode(await self._bytes_in(request.payloads))["notes"])
            case "workflow_properties_modified":
                memo = event.workflow_properties_modified_event_attributes.upserted_memo.fields
                if wire.ENTRIES in memo:
                    packed = await self._bytes_in([memo[wire.ENTRIES]])
                    return bool(packed) and self._add(wire.decode(packed))
            case "activity_task_completed":
                reply = event.activity_task_completed_event_attributes.result
                self._unlogged.append(Reply(await self._bytes_in(reply.payloads), at))
            case "workflow_execution_signaled":
                signal = event.workflow_execution_signaled_event_attributes
                if signal.signal_name in _SIGNALS:
                    payload = await self._bytes_in(signal.input.payloads)
                    self._unlogged.append(Signal(signal.signal_name, payload, at))
                    return True
            case _:
                await self._end_if_last(event, at)
        return False

    async def _begin(self, event: HistoryEvent) -> None:
        self._started = event.workflow_execution_started_event_attributes
        if self._started.workflow_type.name != wire.WORKFLOW_TYPE:
            raise _Gone
        packed = await self._bytes_in(self._started.input.payloads)
        self._published, self._publishes = wire.unpack(packed)
        self._is_parked = wire.state_of(self._published).status is not Status.IN_PROGRESS

    def _add(self, entries: list[RunEntry]) -> bool:
        if not self._publishes:  # An earlier release sent along only decisions.
            self._unlogged += entries
        elif entries:
            self._published += entries
            self._unlogged = []
        return bool(entries)

    async def _end_if_last(self, event: HistoryEvent, at: float) -> None:
        if event.workflow_execution_terminated_event_attributes.reason == DELETED:
            raise _Gone
        continued = event.workflow_execution_continued_as_new_event_attributes
        self.next_execution = continued.new_execution_run_id
        if result := event.workflow_execution_completed_event_attributes.result.payloads:
            self._published = wire.unpack(await self._bytes_in(result)).log
            self._unlogged, self._is_open = [], False
        elif failure := _failure_in(event):
            error = {"code": failure[0], "message": failure[1], "path": ""}
            self._unlogged.append({"event": "crashed", "error": error, "at": at})
            self._is_open = False

    async def _bytes_in(self, payloads: Sequence[Payload]) -> Any:
        return (await self._client.data_converter.decode(payloads[:1]))[0] if payloads else b""


def _failure_in(last: HistoryEvent) -> tuple[str, str] | None:
    """The code and message, if the execution ended without handing on its log."""
    failure = last.workflow_execution_failed_event_attributes.failure
    if failure.application_failure_info.type == TOO_LARGE:
        return TOO_LARGE, failure.message
    if _NONDETERMINISM in failure.message:
        return DEFINITION_CHANGED, f"the workflow changed while it ran: {failure.message}"
    if last.workflow_execution_terminated_event_attributes.reason == TOO_SLOW:
        return "callback.too_slow", TOO_SLOW
    for ending in ("failed", "terminated", "timed_out", "canceled"):
        if last.WhichOneof("attributes") == f"workflow_execution_{ending}_event_attributes":
            reason = failure.message or last.workflow_execution_terminated_event_attributes.reason
            message = f"Temporal ended the run as {ending.replace('_', ' ')}"
            return "temporal.failed", f"{message}: {reason}" if reason else message
    return None
