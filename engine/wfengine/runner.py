"""Runs workflows, and keeps them in a local folder."""

import contextlib
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wfengine.agent_support import attempt_agent_step, fault_in_edits, require_models
from wfengine.blocking import run_to_end
from wfengine.context import Context
from wfengine.errors import Busy, NotFound, Refused
from wfengine.running.entries import RunEntry
from wfengine.running.executor import Executor, warn_of_stray_stubs
from wfengine.running.listener import Listener
from wfengine.running.live_run import LiveRun
from wfengine.running.port import STORE_FAILED, StoreFailed
from wfengine.running.position import Position
from wfengine.running.replay import creation, input_schema, stored_input
from wfengine.running.resuming import decide_resume, require_not_stale
from wfengine.running.runs import Event, Run, RunError, Status, unreadable_run
from wfengine.running.scopes import RunInfo
from wfengine.running.state import RunState
from wfengine.running.task_results import TaskResult
from wfengine.shape import CommittedWorkflow
from wfengine.store import blocked_runs
from wfengine.store.folders import CANCEL_FILE, Folder, Folders
from wfengine.store.local_port import LocalPort, as_it_stands, has_unlogged_cancel
from wfengine.store.log import Log, now
from wfengine.tasks.sessions import Sessions
from wfengine.tasks.task import NOT_GIVEN, Task, given_or_approved


class Runner:
    """Starts and resumes runs. Any runner on the same `store`, in any process, sees them all.

    `deps` reaches steps as `ctx.deps` and is never stored. `on_event` is called with each event
    as it is logged, and may be async. `stubs` maps a step's name to a callback that stands in for
    it in tests. A run id may be given by a unique prefix. A request that cannot be met raises
    `Refused`.
    """

    _launch: Mapping[str, Any] | None = None
    """What the command line needs in order to resume a run that it started."""

    def __init__(
        self,
        store: str | os.PathLike[str] = ".wfengine",
        model: Any = None,
        deps: Any = None,
        on_event: Callable[[Event], object] | None = None,
        stubs: Mapping[str, Callable[[Context], Any]] | None = None,
    ) -> None:
        self._runs = Folders(Path(store).absolute(), "run")
        self._sessions = Sessions(self._runs.root)
        self._model = model
        self._deps = deps
        self._on_event = on_event
        self._stubs = dict(stubs or {})

    async def run(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        """Runs until the workflow completes, crashes, is cancelled or waits for people."""
        stored = stored_input(flow, input)
        require_models(flow, self._model, self._stubs)
        warn_of_stray_stubs(self._stubs, [flow])
        folder = self._runs.create()
        created = creation(folder.id, flow, stored, self._launch)
        position = Position(RunInfo(folder.id, input_schema(flow).restore(stored), self._deps))
        with folder.writing() as log:
            run = await self._perform(flow, folder, log, RunState(created), position, [created])
            if run.error and log.is_empty:  # Not even its input was kept, so it could not resume.
                folder.remove()
                raise Refused(f"no run can be made: {run.error.message}")
            return run

    async def resume(
        self, flow: CommittedWorkflow, run_id: str, answers: Mapping[str, Any] | None = None
    ) -> Run:
        """Goes on from where the log ends, with answers to pending questions by their ids.

        A path as a key answers whatever is pending there. An id that has been answered, withdrawn
        or replaced raises `StaleAnswer`.
        """
        folder = self._runs.find(run_id)
        with contextlib.ExitStack() as stack:
            try:
                log = stack.enter_context(folder.writing())
            except Busy:
                require_not_stale(folder.load(RunState), answers)
                raise
            return await self._resume(flow, folder, log, answers)

    def run_sync(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        return run_to_end(self.run(flow, input))

    def resume_sync(
        self, flow: CommittedWorkflow, run_id: str, answers: Mapping[str, Any] | None = None
    ) -> Run:
        return run_to_end(self.resume(flow, run_id, answers))

    def get(self, run_id: str) -> Run:
        folder = self._runs.find(run_id)
        return as_it_stands(folder, folder.load(RunState))

    def runs(self) -> list[Run]:
        """Oldest first. One whose log cannot be read is listed as crashed, with the reason."""
        dated: list[tuple[float, Run]] = []
        for folder in self._runs.all():
            try:
                state = folder.load(RunState)
                dated.append((state.created.get("at", 0), as_it_stands(folder, state)))
            except NotFound:
                continue
            except Refused as refusal:
                dated.append((0, unreadable_run(folder.id, str(refusal))))
        return [run for _, run in sorted(dated, key=lambda pair: pair[0])]

    def cancel(self, run_id: str) -> Run:
        """Stops a run, resumably, and withdraws the ids of its questions.

        One that is running, here or elsewhere, stops within moments.
        """
        folder = self._runs.find(run_id)
        try:
            with folder.writing() as log:
                status = log.load(RunState).status
                if status is Status.COMPLETED:
                    raise Refused(f"run {folder.id} has completed, so it cannot be cancelled")
                if status is not Status.CANCELLED:
                    log.append({"event": "cancelled"})
                    log.sync_now()
        except Busy:
            with contextlib.suppress(FileNotFoundError):  # It is being deleted, as `get` will say.
                (folder.path / CANCEL_FILE).touch(mode=0o600)
        except StoreFailed as failure:
            raise Refused(str(failure)) from None
        return self.get(folder.id)

    def delete(self, run_id: str) -> None:
        """Removes a run that is not running, with its conversations."""
        folder = self._runs.find(run_id)
        with folder.writing() as log:
            blocked_runs.forget(log)
            folder.remove()

    async def run_task(self, task: Task, *, id: str | None = None) -> TaskResult:
        """Runs one agent job in a session of its own, until it ends or pauses.

        With an `id` that exists, gives that task's result or checkpoint, or goes on with it.
        """
        from wfengine.tasks.execution import run_task

        return await run_task(self._sessions, task, self._model, self._deps, id)

    async def resume_task(
        self,
        task: Task,
        checkpoint_token: str,
        approve: bool = NOT_GIVEN,
        reason: str = "",
        *,
        calls: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> TaskResult:
        """Decides a checkpoint, once. `task` supplies the tools, the output type and a model.

        `calls` decides or edits single calls, by their ids.
        """
        from wfengine.tasks.execution import resume_task

        answer = {"approve": given_or_approved(approve), "reason": reason, "calls": calls or {}}
        return await resume_task(
            self._sessions, task, checkpoint_token, answer, self._model, self._deps
        )

    def run_task_sync(self, task: Task, *, id: str | None = None) -> TaskResult:
        return run_to_end(self.run_task(task, id=id))

    def resume_task_sync(
        self,
        task: Task,
        checkpoint_token: str,
        approve: bool = NOT_GIVEN,
        reason: str = "",
        *,
        calls: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> TaskResult:
        approve = given_or_approved(approve)
        return run_to_end(self.resume_task(task, checkpoint_token, approve, reason, calls=calls))

    def checkpoints(self) -> list[TaskResult]:
        """The result of each task that is paused, oldest first."""
        return self._sessions.checkpoints()

    def release(self, session_id: str) -> None:
        """Removes a task's session, unless a checkpoint pins it. One that is gone is no error."""
        self._sessions.release(session_id)

    async def _resume(
        self, flow: CommittedWorkflow, folder: Folder, log: Log, answers: Mapping[str, Any] | None
    ) -> Run:
        # Asked first, so that a request made while a long log is checked still counts.
        has_request = (folder.path / CANCEL_FILE).exists()
        kept = None if has_request else blocked_runs.find(log, self._setup(flow))
        state = kept.state if kept else log.load(RunState)
        opening: list[RunEntry] = []
        if has_request and has_unlogged_cancel(folder, state):
            opening.append({"event": "cancelled"})
            state.apply(opening[0])
        decision = await decide_resume(
            flow, state, answers, self._deps, fault_in_edits, kept.position if kept else None
        )
        if isinstance(decision, Run):
            return decision
        if not kept:
            require_models(flow, self._model, self._stubs, state)
            warn_of_stray_stubs(self._stubs, [flow])
        self._sessions.require_closed(state.checkpoint_tokens, f"run {state.id}")
        blocked_runs.forget(log)
        opening += decision.open(state, {"event": "resumed"}, now())
        return await self._perform(
            flow, folder, log, state, decision.position, opening, clears_request=has_request
        )

    def _setup(self, flow: CommittedWorkflow) -> list[object]:
        return [flow, self._deps, self._model, *self._stubs, *self._stubs.values()]

    async def _perform(
        self,
        flow: CommittedWorkflow,
        folder: Folder,
        log: Log,
        state: RunState,
        position: Position,
        opening: Sequence[RunEntry],
        *,
        clears_request: bool = False,
    ) -> Run:
        """`opening` is in the state already, and not yet in the log."""
        attempt_agent = functools.partial(attempt_agent_step, self._model, folder.path)
        with (
            contextlib.closing(Executor(self._stubs, attempt_agent)) as executor,
            contextlib.closing(Listener(state.id, self._on_event)) as listener,
        ):
            port = LocalPort(folder, log, executor, listener)
            try:
                for entry in opening:
                    port.record(entry)
                    if clears_request and entry["event"] == "resumed":
                        (folder.path / CANCEL_FILE).unlink(missing_ok=True)
                await port.sync()
                run = await port.perform(LiveRun(flow, state, position, port), state)
            except StoreFailed as failure:
                error = RunError(STORE_FAILED, str(failure), "")
                run = replace(state.as_run(), status=Status.CRASHED, output=None, error=error)
            await listener.catch_up()
        if run.status is Status.BLOCKED:
            blocked_runs.keep(log, state, position, self._setup(flow))
        return run
