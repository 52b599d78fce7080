"""The port for a run that is kept in a folder and executed in this process."""

import asyncio
import os
from collections.abc import Awaitable

from wfengine.running.entries import RunEntry
from wfengine.running.executor import Executor, stub_for
from wfengine.running.listener import Listener
from wfengine.running.live_run import LiveRun
from wfengine.running.port import Job, Outcome
from wfengine.running.runs import Run, Status
from wfengine.running.state import RunState
from wfengine.store.folders import CANCEL_FILE, Folder
from wfengine.store.log import Log, now

_CANCEL_POLL_SECONDS = 0.05


class _Cancelled(Exception):
    """Someone asked for the run to be cancelled."""


class LocalPort:
    def __init__(
        self,
        folder: Folder,
        log: Log,
        executor: Executor,
        listener: Listener,
    ) -> None:
        self._cancel_file = str(folder.path / CANCEL_FILE)
        self._log = log
        self._executor = executor
        self._listener = listener

    def record(self, entry: RunEntry) -> None:
        self._log.append(entry)
        self._listener.tell(entry)

    def now(self) -> float:
        return now()

    def sync(self) -> Awaitable[None]:
        return self._log.sync()

    async def attempt(self, job: Job) -> Outcome:
        await self._listener.catch_up()
        self._stop_if_cancelled()
        return await self._executor.attempt(job)

    def stands_in_for(self, job: Job) -> bool:
        return stub_for(self._executor.stubs, job) is not None

    async def perform(self, live_run: LiveRun, state: RunState) -> Run:
        try:
            return await self._until_cancelled(live_run.run())
        except _Cancelled:
            if state.status is not Status.COMPLETED:
                live_run.record({"event": "cancelled"})
            await self.sync()
            return state.as_run()

    async def _until_cancelled(self, work: Awaitable[Run]) -> Run:
        """Raises `_Cancelled`, once running steps have been stopped, if that is asked for."""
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
            raise _Cancelled


def has_unlogged_cancel(folder: Folder, state: RunState) -> bool:
    """A request to cancel that came just as the run stopped, or died, has not reached the log."""
    is_open = state.status not in (Status.COMPLETED, Status.CANCELLED)
    return is_open and (folder.path / CANCEL_FILE).exists()


def as_it_stands(folder: Folder, state: RunState) -> Run:
    if state.status is not Status.IN_PROGRESS and has_unlogged_cancel(folder, state):
        state.apply({"event": "cancelled"})
    return state.as_run()
