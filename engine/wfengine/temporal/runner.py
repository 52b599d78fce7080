"""Starts and resumes runs on Temporal. Workers perform them."""

import asyncio
import contextlib
import os
import secrets
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowHistoryEventFilterType
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from wfengine.agent_support import fault_in_edits
from wfengine.blocking import run_to_end
from wfengine.errors import Busy, Refused
from wfengine.running.entries import Resumed, RunEntry
from wfengine.running.replay import creation, stored_input, verify_replay
from wfengine.running.resuming import decide_resume, require_not_stale
from wfengine.running.runs import Event, Run, Status
from wfengine.shape import CommittedWorkflow
from wfengine.store.folders import new_id
from wfengine.store.log import now
from wfengine.tasks.sessions import Sessions
from wfengine.temporal import wire
from wfengine.temporal.history import DELETED, Snapshot
from wfengine.temporal.lookup import all_runs, find_run
from wfengine.temporal.reporter import Reporter
from wfengine.temporal.requests import following, refusing, wait_for

_POLL_SECONDS = 0.05


class TemporalRunner:
    """Has the workflow methods of `Runner`. Models, stubs and conversations are the workers'.

    `deps` is for callbacks, which a resume checks here. `store` is the workers' folder, if this
    process can see it. `on_event` gets events a moment after they happen.
    """

    _launch: Mapping[str, Any] | None = None
    """For a subclass to set, as on `Runner`."""

    def __init__(
        self,
        client: Client,
        *,
        task_queue: str = wire.DEFAULT_TASK_QUEUE,
        store: str | os.PathLike[str] = ".wfengine",
        deps: Any = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> None:
        self._client = client
        self._task_queue = task_queue
        self._store = Path(store).absolute()
        self._deps = deps
        self._on_event = on_event

    async def run(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        """Waits until the run completes, crashes, is cancelled or waits for people."""
        stored, run_id = stored_input(flow, input), new_id()
        log: list[RunEntry] = [{**creation(run_id, flow, stored, self._launch), "at": now()}]
        with refusing():
            return await self._outcome(flow, run_id, await self._start(run_id, log), [], log)

    async def resume(
        self, flow: CommittedWorkflow, run_id: str, answers: Mapping[str, Any] | None = None
    ) -> Run:
        """Goes on with answers to pending questions, by their ids, as `Runner.resume` does."""
        with refusing():
            execution, log, state, is_open, is_busy = await self._read_once_stopped(run_id, answers)
            if is_busy:
                raise Busy(f"run {state.id} is running right now")
            decision = await decide_resume(flow, state, answers, self._deps, fault_in_edits)
            if isinstance(decision, Run):
                return decision
            Sessions(self._store).require_closed(state.checkpoint_tokens, f"run {state.id}")
            resumed: Resumed = {"event": "resumed", "request": secrets.token_hex(8)}
            opening = decision.open(state, resumed, now())
            try:
                if is_open:
                    _require_room(wire.pack([*log, *opening]))
                    await self._signal_resume(state.id, execution, opening)
                else:
                    execution = await self._start(state.id, [*log, *opening])
            except Busy:
                state = (await find_run(self._client, state.id)).state
                require_not_stale(state, answers)
                if state.status is Status.CANCELLED:
                    return state.as_run()
                raise
            return await self._outcome(flow, state.id, execution, log, opening)

    def run_sync(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        return run_to_end(self.run(flow, input))

    def resume_sync(
        self, flow: CommittedWorkflow, run_id: str, answers: Mapping[str, Any] | None = None
    ) -> Run:
        return run_to_end(self.resume(flow, run_id, answers))

    def get(self, run_id: str) -> Run:
        return wait_for(find_run(self._client, run_id)).state.as_run()

    def runs(self) -> list[Run]:
        """Oldest first. Temporal's index may lag a moment behind."""
        return wait_for(all_runs(self._client))

    def cancel(self, run_id: str) -> Run:
        """Stops a run, resumably. Running steps hear of it with their next heartbeat."""
        return wait_for(self._cancel(run_id))

    def delete(self, run_id: str) -> None:
        """Removes a run that is not running, with its conversations if `store` holds them."""
        wait_for(self._delete(run_id))

    async def _start(
        self,
        run_id: str,
        log: list[RunEntry],
        reuse: WorkflowIDReusePolicy = WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
    ) -> str:
        """By default not over a completion, which may have come since `log` was read."""
        packed = _require_room(wire.pack(log))
        try:
            handle = await self._client.start_workflow(
                wire.WORKFLOW_TYPE,
                packed,
                id=run_id,
                task_queue=self._task_queue,
                id_reuse_policy=reuse,
            )
        except WorkflowAlreadyStartedError:
            raise Busy(f"run {run_id} has just been resumed by someone else") from None
        return str(handle.result_run_id)

    async def _signal_resume(self, run_id: str, execution: str, opening: list[RunEntry]) -> None:
        """Of two who resume one parked execution, the history says who came first."""
        handle = self._client.get_workflow_handle(run_id, run_id=execution)
        with following(run_id):
            try:
                await handle.signal(wire.RESUME, _require_room(wire.encode(opening)))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
            await self._until_closed(run_id, execution)
            if opening[0] not in (await find_run(self._client, run_id)).log:
                raise Busy(f"run {run_id} has just been resumed or cancelled by someone else")

    async def _read_once_stopped(self, run_id: str, answers: Mapping[str, Any] | None) -> Snapshot:
        """A cancel shows at once, but takes a worker to carry it out."""
        snapshot = await find_run(self._client, run_id)
        require_not_stale(snapshot.state, answers)
        while snapshot.is_busy and snapshot.state.status is Status.CANCELLED:
            await self._until_closed(snapshot.state.id, snapshot.execution)
            snapshot = await find_run(self._client, snapshot.state.id)
        return snapshot

    async def _outcome(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        execution: str,
        known: list[RunEntry],
        opening: list[RunEntry],
    ) -> Run:
        """Follows the chain of executions until one is parked or the last."""
        reporter = Reporter(self._client, run_id, self._on_event, len(known))
        with contextlib.closing(reporter.listener):
            reporter.report(opening)
            is_busy = True
            while is_busy:
                with following(run_id):
                    await reporter.report_while(self._until_closed(run_id, execution))
                    execution, log, state, is_open, is_busy = await find_run(self._client, run_id)
            # The log of an execution that failed is pieced together, and lacks some entries.
            has_failed = not is_open and state.status is Status.CRASHED
            reporter.report(log[-1:] if has_failed else log[reporter.told :])
            await reporter.listener.catch_up()
        run = state.as_run()
        if state.status is Status.COMPLETED:
            # If the worker's workflow is not this one, the output stays JSON.
            with contextlib.suppress(Refused):
                return replace(run, output=(await verify_replay(flow, state, self._deps)).output)
        return run

    async def _until_closed(self, run_id: str, execution: str) -> None:
        handle = self._client.get_workflow_handle(run_id, run_id=execution)
        only_the_last = WorkflowHistoryEventFilterType.CLOSE_EVENT
        async for _ in handle.fetch_history_events(
            wait_new_event=True, event_filter_type=only_the_last
        ):
            return

    async def _cancel(self, run_id: str) -> Run:
        execution, log, state, is_open, _ = await find_run(self._client, run_id)
        if state.status is Status.COMPLETED:
            raise Refused(f"run {state.id} has completed, so it cannot be cancelled")
        if not is_open:
            await self._start(state.id, [*log, {"event": "cancelled", "at": now()}])
        else:
            await self._client.get_workflow_handle(state.id).signal(wire.CANCEL)
        # Temporal keeps a signal out of the history while a worker is busy with the execution.
        while True:
            latest = await find_run(self._client, state.id)
            has_moved_on = latest.execution != execution or not latest.is_open
            if has_moved_on or (latest.is_busy and latest.state.status is Status.CANCELLED):
                return latest.state.as_run()
            await asyncio.sleep(_POLL_SECONDS)

    async def _delete(self, run_id: str) -> None:
        execution, log, state, is_open, is_busy = await find_run(self._client, run_id)
        if is_busy and state.status is not Status.CANCELLED:
            raise Busy(f"run {state.id} is running right now")
        # Temporal may take minutes to remove an execution, so a last one marks the run as gone.
        executions = {execution}
        if not is_open:
            marker: list[RunEntry] = [log[0], {"event": "cancelled", "at": now()}]
            executions.add(
                await self._start(state.id, marker, WorkflowIDReusePolicy.ALLOW_DUPLICATE)
            )
        await self._client.get_workflow_handle(state.id).terminate(reason=DELETED)
        listed = self._client.list_workflows(f"WorkflowId = '{state.id}'")
        for each in {*executions, *[other.run_id async for other in listed]}:
            target = WorkflowExecution(workflow_id=state.id, run_id=each)
            request = DeleteWorkflowExecutionRequest(
                namespace=self._client.namespace, workflow_execution=target
            )
            await self._client.workflow_service.delete_workflow_execution(request)
        shutil.rmtree(self._store / state.id, ignore_errors=True)


def _require_room(payload: bytes) -> bytes:
    if len(payload) > wire.MAX_PAYLOAD_BYTES:
        raise Refused(f"that takes {len(payload):,} bytes, and Temporal allows 2 MB a payload")
    return payload
