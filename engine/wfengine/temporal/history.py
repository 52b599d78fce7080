"""Reads a run from Temporal's history, which needs no worker."""

import json
from typing import Any, NamedTuple

from temporalio.api.common.v1 import Payloads
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import Client

from wfengine.running.entries import RunEntry
from wfengine.running.port import DEFINITION_CHANGED, TOO_LARGE, Finished, Paused
from wfengine.running.runs import Status
from wfengine.running.state import RunState
from wfengine.temporal import wire
from wfengine.temporal.execution import outcome_in
from wfengine.temporal.watchdog import TOO_SLOW

DELETED = "deleted by wfengine"

_NONDETERMINISM = "TMPRL1100"


class Snapshot(NamedTuple):
    execution: str
    log: list[RunEntry]
    state: RunState
    is_open: bool
    is_busy: bool
    """It is being performed, or has a resume or a cancel that no worker has seen through."""


async def read_run(client: Client, run_id: str) -> Snapshot | None:
    """The latest execution's log, with all that has happened in it. None for no run of ours."""
    execution = ""
    while True:
        events = [
            event
            async for event in client.get_workflow_handle(
                run_id, run_id=execution or None
            ).fetch_history_events()
        ]
        started, last = events[0].workflow_execution_started_event_attributes, events[-1]
        if started.workflow_type.name != wire.WORKFLOW_TYPE:
            return None
        execution = last.workflow_execution_continued_as_new_event_attributes.new_execution_run_id
        if not execution:
            break
    if last.workflow_execution_terminated_event_attributes.reason == DELETED:
        return None
    result = last.workflow_execution_completed_event_attributes.result
    log = wire.unpack(await _bytes_in(client, result if result.payloads else started.input))
    state = wire.state_of(log)
    was_busy = state.status is Status.IN_PROGRESS
    failure = _failure_in(last)
    later = [] if result.payloads else await _entries_in(client, events, was_busy)
    if failure:
        code, message = failure
        later.append({"event": "crashed", "error": {"code": code, "message": message, "path": ""}})
    for entry in later:
        state.apply(entry)
    is_open = not (failure or result.payloads)
    is_busy = is_open and (was_busy or bool(later))
    return Snapshot(started.original_execution_run_id, [*log, *later], state, is_open, is_busy)


async def _entries_in(client: Client, events: list[HistoryEvent], was_busy: bool) -> list[RunEntry]:
    """What was done and decided outlives an execution that fails, so no step is repeated."""
    entries: list[RunEntry] = []
    signals: dict[str, Payloads] = {}
    for event in events:
        signal = event.workflow_execution_signaled_event_attributes
        signals.setdefault(signal.signal_name, signal.input)
        if (request := event.activity_task_scheduled_event_attributes.input).payloads:
            entries += json.loads(await _bytes_in(client, request))["notes"]
        if (reply := event.activity_task_completed_event_attributes.result).payloads:
            path, outcome = outcome_in(await _bytes_in(client, reply))
            if isinstance(outcome, Finished):
                entries.append(outcome.entry(path))
            elif isinstance(outcome, Paused):
                entries.append(
                    {**outcome.entry(path), "at": event.event_time.ToMilliseconds() / 1000}
                )
    first_signal = next((name for name in signals if name in (wire.RESUME, wire.CANCEL)), None)
    if not was_busy and first_signal == wire.RESUME:
        entries += json.loads(await _bytes_in(client, signals[wire.RESUME]))
    if wire.CANCEL in signals:
        entries.append({"event": "cancelled"})
    return entries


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


async def _bytes_in(client: Client, payloads: Payloads) -> Any:
    return (await client.data_converter.decode(payloads.payloads[:1], [bytes]))[0]
