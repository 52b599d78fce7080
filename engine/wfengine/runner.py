"""Runs workflows, and keeps them in a local folder."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any, Self

from wfengine.agent_support import require_models
from wfengine.blocking import run_to_end
from wfengine.context import Context
from wfengine.local import listing, performing, requests
from wfengine.local.following import Follower
from wfengine.local.server import Server
from wfengine.local.setup import Setup
from wfengine.running import served
from wfengine.running.executor import warn_of_stray_stubs
from wfengine.running.replay import stored_input
from wfengine.running.runs import Event, Question, Run, Status
from wfengine.running.state import RunState
from wfengine.running.task_results import TaskResult
from wfengine.shape import CommittedWorkflow
from wfengine.store import blocked_runs
from wfengine.store.folders import Folders
from wfengine.tasks.sessions import Sessions
from wfengine.tasks.task import NOT_GIVEN, Task, given_or_approved

DEFAULT_MAX_RUNS = 100


class Runner:
    """Starts and resumes runs. Any runner on the same `store`, in any process, sees them all.

    `deps` reaches steps as `ctx.deps` and is never stored. `on_event` is called with each event
    as it is logged, and may be async. `stubs` maps a step's name to a callback that stands in for
    it in tests. A run id that was not chosen may be given by a unique prefix. A request that cannot
    be met raises `Refused`.
    """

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
        self._setup = Setup(self._runs, self._sessions, model, deps, on_event, dict(stubs or {}))
        self._servers: tuple[Server, ...] = ()

    async def run(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        """Runs until the workflow completes, crashes, is cancelled or waits for people."""
        stored = stored_input(flow, input)
        require_models(flow, self._model, self._setup.stubs)
        warn_of_stray_stubs(self._setup.stubs, [flow])
        return await performing.run(self._setup, flow, stored)

    async def resume(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str | None = None,
    ) -> Run:
        """Goes on from where the log ends, with answers to pending questions by their ids.

        A path as a key answers whatever is pending there. An id that has been answered, withdrawn
        or replaced raises `StaleAnswer`. `by` is recorded as who answered.
        """
        return await performing.resume(self._setup, flow, self._runs.find(run_id), answers, by)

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
        return run_to_end(self.resume(flow, run_id, answers, by=by))

    @contextlib.asynccontextmanager
    async def serving(
        self,
        *flows: CommittedWorkflow,
        max_runs: int = DEFAULT_MAX_RUNS,
        max_tries: int = served.MAX_TRIES,
        grace: float = served.GRACE_SECONDS,
    ) -> AsyncIterator[Self]:
        """Performs these workflows' runs, `max_runs` at once, for as long as the block lasts.

        A run that loses its process `max_tries` times without getting further is stopped. At the
        end of the block, running steps have `grace` seconds to finish.
        """
        by_version = served.by_name_and_version(flows)
        served.require_count("max_runs", max_runs)
        served.require_count("max_tries", max_tries)
        served.require_seconds("grace", grace)
        for flow in flows:
            require_models(flow, self._model, self._setup.stubs)
        warn_of_stray_stubs(self._setup.stubs, flows, stacklevel=4)
        self._setup.served.update(by_version)
        server = Server(self._setup, by_version, max_runs, max_tries)
        async with server.serving(grace):
            self._servers += (server,)
            try:
                yield self
            finally:
                self._servers = tuple(each for each in self._servers if each is not server)

    async def start(
        self, flow: CommittedWorkflow, input: Any = None, *, id: str | None = None
    ) -> Run:
        """Makes a run durable, for a serving process to perform.

        With an `id` that exists, gives that run if it has the same input, and is refused if not.
        """
        served.require_text("id", id)
        run = await requests.start(self._setup, flow, stored_input(flow, input), id)
        self._wake_servers()
        return run

    async def answer(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any],
        *,
        by: str | None = None,
    ) -> Run:
        """Checks answers and makes them durable, even while other steps of the run are going.

        An invalid answer leaves its question pending, with a `violation`.
        """
        run = await requests.answer(self._setup, flow, self._runs.find(run_id), answers, by)
        self._wake_servers()
        return run

    async def wait(self, run_id: str, timeout: float | None = None) -> Run:
        """Until the run has ended or needs a person. Raises TimeoutError after `timeout` s."""
        if timeout is not None:
            served.require_seconds("timeout", timeout)
        follower = Follower(self._runs.find(run_id))
        async with asyncio.timeout(timeout):
            return await follower.once_stopped()

    async def events(self, run_id: str, after: int = 0) -> AsyncIterator[Event]:
        """Those whose `n` is above `after`, until the run completes, crashes or is cancelled."""
        served.require_count("after", after, at_least=0)
        async for event in Follower(self._runs.find(run_id)).events(after):
            yield event

    def questions(self, workflow: str | None = None) -> list[Question]:
        """All that can be answered now, oldest first."""
        served.require_text("workflow", workflow)
        return listing.list_questions(self._runs, workflow)

    def get(self, run_id: str) -> Run:
        folder = self._runs.find(run_id)
        return listing.as_it_stands(folder, folder.load(RunState))

    def runs(
        self,
        status: Status | str | None = None,
        workflow: str | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """Oldest first; `limit` keeps the newest. One that cannot be read is listed as crashed."""
        served.require_text("workflow", workflow)
        if limit is not None:
            served.require_count("limit", limit, at_least=0)
        return listing.list_runs(self._runs, served.status_named(status), workflow, limit)

    def cancel(self, run_id: str) -> Run:
        """Stops a run, resumably, and withdraws the ids of its questions.

        One that is running, here or elsewhere, stops within moments.
        """
        folder = self._runs.find(run_id)
        requests.cancel(self._setup, folder)
        return listing.as_it_stands(folder, folder.load(RunState))

    def delete(self, run_id: str) -> None:
        """Removes a run that is not running, with its conversations."""
        folder = self._runs.find(run_id)
        with folder.writing() as log, folder.guarded(), self._setup.index.removing(folder):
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

    def _wake_servers(self) -> None:
        for server in self._servers:
            server.wake()
