"""The port for a run that is kept in a folder and executed in this process."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from wfengine.running.entries import RunEntry
from wfengine.running.executor import Executor, stub_for
from wfengine.running.listener import Listener
from wfengine.running.live_run import LiveRun
from wfengine.running.port import Job, Outcome, Overtaken
from wfengine.running.runs import Run, Status
from wfengine.running.state import RunState
from wfengine.store.folders import Folder
from wfengine.store.log import Log, now

_POLL_SECONDS = 0.02


class _Cancelled(Exception):
    """Someone asked for the run to be cancelled."""


class LocalPort:
    """While a question is pending, any process may append its answer to the log."""

    _live_run: LiveRun

    def __init__(
        self, folder: Folder, log: Log, state: RunState, executor: Executor, listener: Listener
    ) -> None:
        self._folder = folder
        self._log = log
        self._state = state
        self._executor = executor
        self._listener = listener

    def record(self, entry: RunEntry) -> None:
        if not self._state.questions.pending:
            self._log.append(entry)
            self._listener.tell(entry, self._log.lines)
        elif entry["event"] != "blocked":
            self._append_after_others(lambda _: [entry])
        elif not self._append_after_others(lambda has_news: [] if has_news else [entry]):
            raise Overtaken

    def now(self) -> float:
        return now()

    def sync(self) -> Awaitable[None]:
        return self._log.sync()

    async def attempt(self, job: Job) -> Outcome:
        await self._listener.catch_up()
        self._stop_if_cancelled()
        return await self._executor.attempt(job, self._live_run.record)

    def stands_in_for(self, job: Job) -> bool:
        return stub_for(self._executor.stubs, job) is not None

    async def perform(self, live_run: LiveRun) -> Run:
        self._live_run = live_run
        try:
            return await self._until_cancelled(live_run.run())
        except _Cancelled:
            if self._state.status is not Status.COMPLETED:
                live_run.record({"event": "cancelled"})
            await self.sync()
            return self._state.as_run()

    async def _until_cancelled(self, work: Awaitable[Run]) -> Run:
        """Raises `_Cancelled`, once running steps have been stopped, if that is asked for."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
                self._stop_if_cancelled()
                if self._state.questions.pending and self._state.status is Status.IN_PROGRESS:
                    self._take_answers_and_expiries()
            return task.result()
        finally:
            if not task.done():
                task.cancel()
                await asyncio.gather(task, return_exceptions=True)

    def _take_answers_and_expiries(self) -> None:
        expiries = self._state.questions.expiries
        if not self._log.is_at_end() or expiries(now()):
            for expired in self._append_after_others(lambda _: expiries(now())):
                self._log.sync_now()
                self._live_run.take(expired)

    def _append_after_others(
        self, entries_for: Callable[[bool], Sequence[RunEntry]]
    ) -> Sequence[RunEntry]:
        """`entries_for` is told whether others had appended. Their entries are applied first."""
        with self._folder.guarded():
            news = self._log.read_on(self._live_run.take)
            entries = entries_for(bool(news))
            for entry in entries:
                entry.setdefault("at", now())
                self._log.append(entry)
        if news:  # No step may act on an answer that a power cut could still undo.
            self._log.sync_now()
        self._listener.tell_all(entries, self._log.lines)
        return entries

    def _stop_if_cancelled(self) -> None:
        if self._folder.is_cancel_requested:
            raise _Cancelled
