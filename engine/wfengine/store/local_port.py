"""The port for a run that is kept in a folder and executed in this process."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace

from wfengine.running.executor import Executor, stub_for
from wfengine.running.port import Job, Outcome
from wfengine.running.runs import Event, Run, Status
from wfengine.running.state import Entry, RunState
from wfengine.store.folders import Folder
from wfengine.store.log import Log

CANCEL_FILE = "cancel"
_CANCEL_POLL_SECONDS = 0.05


class Cancelled(Exception):
    """Someone asked for the run to be cancelled."""


class LocalPort:
    def __init__(
        self,
        folder: Folder,
        log: Log,
        executor: Executor,
        on_event: Callable[[Event], object] | None,
    ) -> None:
        self._run_id = folder.id
        self._cancel_file = str(folder.path / CANCEL_FILE)
        self._log = log
        self._executor = executor
        self._on_event = on_event

    def record(self, entry: Entry) -> None:
        self._log.append(entry)
        if self._on_event:
            self._on_event(Event.of(self._run_id, entry))

    def sync(self) -> Awaitable[None]:
        return self._log.sync()

    def attempt(self, job: Job) -> Awaitable[Outcome]:
        self._stop_if_cancelled()
        return self._executor.attempt(job)

    def stands_in_for(self, job: Job) -> bool:
        return stub_for(self._executor.stubs, job) is not None

    async def until_cancelled(self, work: Awaitable[Run]) -> Run:
        """Raises `Cancelled`, once running steps have been stopped, if that is asked for."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=_CANCEL_POLL_SECONDS))[0]:
                self._stop_if_cancelled()
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _stop_if_cancelled(self) -> None:
        if os.access(self._cancel_file, os.F_OK):
            raise Cancelled


def as_it_stands(folder: Folder, state: RunState) -> Run:
    """A request to cancel that came just as the run stopped has not reached the log."""
    run = state.as_run()
    missed = run.status in (Status.BLOCKED, Status.CRASHED) and (folder.path / CANCEL_FILE).exists()
    return replace(run, status=Status.CANCELLED) if missed else run
