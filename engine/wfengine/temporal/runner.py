"""Starts, answers and reads runs on Temporal. Workers perform them."""

import asyncio
import contextlib
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from temporalio.client import Client

from wfengine.agent_support import fault_in_edits, require_models
from wfengine.blocking import run_to_end
from wfengine.context import Context
from wfengine.errors import Busy, Refused
from wfengine.running.entries import Resumed
from wfengine.running.executor import warn_of_stray_stubs
from wfengine.running.listener import Listener
from wfengine.running.replay import (
    creation,
    require_committed,
    require_same_start,
    stored_input,
    verify_replay,
)
from wfengine.running.resuming import decide_answers, decide_resume, require_not_stale
from wfengine.running.runs import ENDED, Event, Question, Run, Status
from wfengine.running.served import (
    GRACE_SECONDS,
    MAX_TRIES,
    Served,
    by_name_and_version,
    require_count,
    require_seconds,
    require_text,
    status_named,
)
from wfengine.running.state import RunState
from wfengine.shape import CommittedWorkflow
from wfengine.store.folders import ID, name_for, new_id
from wfengine.store.log import now
from wfengine.tasks.sessions import Sessions
from wfengine.temporal import changes, wire, worker
from wfengine.temporal.history import follow, read_again, read_run, until_closed
from wfengine.temporal.hosts import Host
from wfengine.temporal.lookup import OURS, find_run, list_questions, list_runs
from wfengine.temporal.requests import following, refusing, wait_for
from wfengine.temporal.snapshot import Snapshot


class TemporalRunner:
    """Has the workflow methods of `Runner`. Steps are performed by whoever is `serving`.

    `model` and `stubs` count only there. `deps` also reaches the callbacks that are computed here
    to check an answer. `store` is the workers' folder for conversations. `on_event` gets the events
    of `run` and `resume`, a moment after they happen.
    """

    _launch: Mapping[str, Any] | None = None
    """For a subclass to set, as on `Runner`."""
    _scope = OURS
    """The query for the executions that listings cover."""

    def __init__(
        self,
        client: Client,
        *,
        task_queue: str = wire.DEFAULT_TASK_QUEUE,
        store: str | os.PathLike[str] = ".wfengine",
        model: Any = None,
        deps: Any = None,
        on_event: Callable[[Event], object] | None = None,
        stubs: Mapping[str, Callable[[Context], Any]] | None = None,
    ) -> None:
        self._client = client
        self._task_queue = task_queue
        self._store = Path(store).absolute()
        self._model = model
        self._deps = deps
        self._on_event = on_event
        self._stubs = dict(stubs or {})
        self._served: list[Served] = []

    @contextlib.asynccontextmanager
    async def serving(
        self,
        *flows: CommittedWorkflow,
        max_runs: int = worker.DEFAULT_MAX_STEPS,
        max_tries: int = MAX_TRIES,
        grace: float = GRACE_SECONDS,
    ) -> AsyncIterator[Self]:
        """Is a worker for these workflows while the block lasts.

        A worker is given single steps, so `max_runs` bounds the steps that it performs at once.
        """
        served = by_name_and_version(flows)
        require_count("max_runs", max_runs)
        require_count("max_tries", max_tries)
        require_seconds("grace", grace)
        warn_of_stray_stubs(self._stubs, flows, stacklevel=4)
        by_queue: dict[str, dict[str, CommittedWorkflow]] = defaultdict(dict)
        for flow in flows:
            require_models(flow, self._model, self._stubs)
            by_queue[wire.queue_for(self._task_queue, flow)][flow.name] = flow
        hosts = {
            queue: Host(named, self._store, self._model, self._deps, self._stubs, max_tries)
            for queue, named in by_queue.items()
        }
        self._served.append(served)
        try:
            async with worker.serving(self._client, hosts, max_runs, grace):
                yield self
        finally:
            self._served.remove(served)

    async def start(
        self, flow: CommittedWorkflow, input: Any = None, *, id: str | None = None
    ) -> Run:
        """Returns once Temporal has the run. With an `id` that exists, gives that run."""
        require_text("id", id)
        with refusing():
            return (await self._create(flow, input, id)).as_run()

    async def answer(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any],
        *,
        by: str | None = None,
    ) -> Run:
        """Returns once Temporal has the answers, with or without a worker."""
        with refusing():
            snapshot = await find_run(self._client, run_id)
            while True:
                state = snapshot.state
                verdicts = await decide_answers(
                    self._own(flow, state), state, answers, self._deps, fault_in_edits, by
                )
                if latest := await changes.answer(self._client, snapshot, verdicts):
                    return latest.as_run()
                # Someone came first. By id, so that a path does not answer the next asking there.
                pending = state.questions.pending
                answers = {
                    pending[key].id if key in pending else key: answers[key] for key in answers
                }
                snapshot = await read_again(self._client, snapshot)

    async def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        """Waits through a pause, and ends once the run has completed, crashed or been cancelled."""
        require_count("after", after, at_least=0)
        with refusing():
            first = await find_run(self._client, run_id)
        with following(run_id := first.state.id):
            async for snapshot in follow(self._client, first):
                for entry in snapshot.settled[after:]:
                    yield Event.of(run_id, entry, after := after + 1)
                if not snapshot.is_performing and snapshot.state.status in ENDED:
                    return

    async def wait(self, run_id: str, timeout: float | None = None) -> Run:
        """Until nothing more can go on. Raises `TimeoutError` after `timeout` seconds."""
        if timeout is not None:
            require_seconds("timeout", timeout)
        with refusing():
            snapshot = await find_run(self._client, run_id)
        with following(snapshot.state.id):
            async with asyncio.timeout(timeout):
                async for snapshot in follow(self._client, snapshot):  # noqa: B020
                    if snapshot.is_at_rest(now()):
                        break
        return snapshot.as_run()

    async def run(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        """Waits until the run completes, crashes, is cancelled or waits for people."""
        require_committed(flow)
        warn_of_stray_stubs(self._stubs, [flow])
        with refusing():
            return await self._outcome(flow, await self._create(flow, input, None), told=0)

    async def resume(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str | None = None,
    ) -> Run:
        """Goes on with answers to pending questions, by their ids, as `Runner.resume` does."""
        with refusing():
            snapshot = await self._read_once_stopped(run_id, answers)
            state = wire.state_of(snapshot.log)  # Opening changes it, so it is not the snapshot's.
            if snapshot.is_busy:
                raise Busy(f"run {state.id} is running right now")
            flow = self._own(flow, state)
            decision = await decide_resume(flow, state, answers, self._deps, fault_in_edits, by=by)
            if isinstance(decision, Run):
                return decision
            Sessions(self._store).require_closed(state.checkpoint_tokens, f"run {state.id}")
            resumed: Resumed = {"event": "resumed", "request": secrets.token_hex(8)}
            opening = decision.open(state, resumed, now())
            if latest := await changes.resume(self._client, snapshot, opening):
                return await self._outcome(flow, latest, told=len(snapshot.log))
            latest = await read_again(self._client, snapshot)
            require_not_stale(latest.state, answers)
            if latest.state.status is Status.CANCELLED:
                return latest.as_run()
            raise Busy(f"run {state.id} has just been resumed or cancelled by someone else")

    def run_sync(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        return run_to_end(self.run(flow, input))

    def resume_sync(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str | None = None,
    ) -> Run:
        # A subclass may override `resume` with no `by`.
        options = {} if by is None else {"by": by}
        return run_to_end(self.resume(flow, run_id, answers, **options))

    def get(self, run_id: str) -> Run:
        return wait_for(find_run(self._client, run_id)).as_run()

    def runs(
        self,
        status: Status | str | None = None,
        workflow: str | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """Oldest first; `limit` keeps the newest. Temporal's index may lag a moment behind."""
        return wait_for(self.runs_async(status, workflow, limit))

    def questions(self, workflow: str | None = None) -> list[Question]:
        """All that can be answered, oldest first."""
        return wait_for(self.questions_async(workflow))

    async def runs_async(
        self,
        status: Status | str | None = None,
        workflow: str | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """`runs`, without holding up the event loop for its requests."""
        require_text("workflow", workflow)
        if limit is not None:
            require_count("limit", limit, at_least=0)
        with refusing():
            return await list_runs(self._client, self._scope, status_named(status), workflow, limit)

    async def questions_async(self, workflow: str | None = None) -> list[Question]:
        """`questions`, without holding up the event loop for its requests."""
        require_text("workflow", workflow)
        with refusing():
            return await list_questions(self._client, self._scope, workflow)

    def cancel(self, run_id: str) -> Run:
        """Stops a run, resumably. Running steps hear of it with their next heartbeat."""
        snapshot = wait_for(find_run(self._client, run_id))
        return wait_for(changes.cancel(self._client, snapshot)).as_run()

    def delete(self, run_id: str) -> None:
        """Removes a run that is not running, with its conversations if `store` holds them."""
        snapshot = wait_for(find_run(self._client, run_id))
        wait_for(changes.delete(self._client, snapshot))
        shutil.rmtree(self._store / snapshot.workflow_id, ignore_errors=True)

    def _own(self, flow: CommittedWorkflow, state: RunState) -> CommittedWorkflow:
        """The run's own version of the workflow, if this runner serves it."""
        require_committed(flow)
        key = flow.name, state.version
        served = (each[key] for each in self._served if key in each)
        return flow if flow.version == state.version else next(served, flow)

    async def _create(self, flow: CommittedWorkflow, input: Any, chosen: str | None) -> Snapshot:
        stored, run_id = stored_input(flow, input), new_id() if chosen is None else chosen
        created = creation(run_id, flow, stored, self._launch)
        created["at"] = now()
        snapshot = await read_run(self._client, chosen) if chosen and ID.fullmatch(chosen) else None
        snapshot = snapshot or await changes.create(
            self._client,
            run_id if chosen is None else name_for(chosen),
            wire.queue_for(self._task_queue, flow),
            created,
        )
        if snapshot.published[0] is not created:
            require_same_start(snapshot.state, flow, stored)
        return snapshot

    async def _read_once_stopped(self, run_id: str, answers: Mapping[str, Any] | None) -> Snapshot:
        """A cancel or a rejected answer shows at once, but takes a worker to carry it out."""
        snapshot = await find_run(self._client, run_id)
        require_not_stale(snapshot.state, answers)
        while snapshot.is_busy and snapshot.state.status is not Status.IN_PROGRESS:
            snapshot = await until_closed(self._client, snapshot)
        return snapshot

    async def _outcome(self, flow: CommittedWorkflow, snapshot: Snapshot, told: int) -> Run:
        """Follows the chain of executions until one is parked or the last."""
        run_id = snapshot.state.id
        with contextlib.closing(Listener(run_id, self._on_event)) as listener, following(run_id):
            while snapshot.is_busy and not self._on_event:
                snapshot = await until_closed(self._client, snapshot)
            async for snapshot in follow(self._client, snapshot):  # noqa: B020
                for entry in (snapshot.published if snapshot.is_busy else snapshot.log)[told:]:
                    listener.tell(entry, told := told + 1)
                if not snapshot.is_busy:
                    break
            await listener.catch_up()
        run = snapshot.as_run()
        if run.status is Status.COMPLETED:
            # If the worker's workflow is not this one, the output stays JSON.
            with contextlib.suppress(Refused):
                replay = await verify_replay(flow, snapshot.state, self._deps)
                return replace(run, output=replay.output)
        return run
