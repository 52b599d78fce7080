"""Takes up the runs that can go on: new ones, answered ones, expired ones and orphaned ones."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from wfengine.errors import Busy, Refused
from wfengine.local.performing import HeldRun
from wfengine.local.setup import Setup
from wfengine.running.entries import RunEntry
from wfengine.running.live_run import LiveRun
from wfengine.running.port import (
    DEFINITION_CHANGED,
    STORE_FAILED,
    WORKER_LOST,
    Overtaken,
    StoreFailed,
)
from wfengine.running.position import Position
from wfengine.running.replay import verify_replay
from wfengine.running.resuming import outdated_answers
from wfengine.running.runs import Status
from wfengine.running.served import Served
from wfengine.running.state import RunState
from wfengine.shape import quoted
from wfengine.store import blocked_runs
from wfengine.store.folders import Folder
from wfengine.store.log import Log, now

_POLL_SECONDS = 0.02
_LONGEST_DELAY_SECONDS = 0.5
_TROUBLE_SECONDS = 1.0
_REFRESH_SECONDS = 1.0
_TRIES_ALONE = 2

_logger = logging.getLogger("wfengine")


class _Delay(NamedTuple):
    """Keeps a run that cannot be taken up now from being tried at every poll."""

    until: float
    seconds: float


_Due = tuple[str, float]
"""A run's folder, and since when it is due. Whatever happens to the run changes the latter."""


class Server:
    """The lock on a run's folder decides which process takes it up, and dies with its holder."""

    def __init__(self, setup: Setup, flows: Served, max_runs: int, max_tries: int) -> None:
        self._setup = setup
        self._flows = flows
        self._max_runs = max_runs
        self._max_tries = max_tries
        self._loop = asyncio.get_running_loop()
        self._wake_up = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._live_runs: dict[str, LiveRun] = {}
        self._delays: dict[_Due, _Delay] = {}
        self._suspect: RunState | None = None
        self._is_stopping = False

    @contextlib.asynccontextmanager
    async def serving(self, grace: float) -> AsyncIterator[None]:
        await asyncio.to_thread(self._setup.index.refresh, checks_logs=True)
        loops = [asyncio.create_task(self._dispatch()), asyncio.create_task(self._refresh())]
        try:
            yield
        finally:
            self._is_stopping = True
            for task in loops:
                task.cancel()
            for live_run in self._live_runs.values():
                live_run.wind_down()
            tasks = list(self._tasks.values())
            try:
                if tasks:
                    await asyncio.wait(tasks, timeout=grace)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*loops, *tasks, return_exceptions=True)

    def wake(self) -> None:
        """Spares a run the wait for the next poll. Any thread may call it."""
        self._loop.call_soon_threadsafe(self._wake_up.set)

    async def _refresh(self) -> None:
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            with contextlib.suppress(Refused, OSError):  # `_dispatch` meets and reports the same.
                await asyncio.to_thread(self._setup.index.refresh)

    async def _dispatch(self) -> None:
        while True:
            self._wake_up.clear()
            pause = _POLL_SECONDS
            try:
                self._begin_due_runs()
            except Refused as refusal:
                _logger.error("no run can be taken up: %s", refusal)
                pause = _TROUBLE_SECONDS
            timer = self._loop.call_later(pause, self._wake_up.set)
            await self._wake_up.wait()
            timer.cancel()

    def _begin_due_runs(self) -> None:
        if len(self._tasks) >= self._max_runs:
            return
        due = self._setup.index.due(self._flows, self._max_runs + len(self._delays))
        self._delays = {each: self._delays[each] for each in due if each in self._delays}
        for each in due:
            name, delay = each[0], self._delays.get(each)
            is_ready = name not in self._tasks and not (delay and delay.until > time.monotonic())
            if is_ready and len(self._tasks) < self._max_runs:
                self._tasks[name] = asyncio.create_task(self._serve(each))

    async def _serve(self, due: _Due) -> None:
        name, last = due[0], self._delays.get(due)
        seconds = min(last.seconds * 2, _LONGEST_DELAY_SECONDS) if last else _POLL_SECONDS
        try:
            await self._take_up(self._setup.folders.named(name))
        except (Busy, Overtaken):
            pass
        except (Refused, StoreFailed) as failure:
            _logger.error("the run in %s cannot go on for now: %s", name, failure)
            seconds = _TROUBLE_SECONDS
        except Exception:
            _logger.exception("the run in %s was broken off, and will be tried again", name)
            seconds = _TROUBLE_SECONDS
        finally:
            self._delays[due] = _Delay(time.monotonic() + seconds, seconds)
            self._live_runs.pop(name, None)
            del self._tasks[name]
            self._wake_up.set()

    async def _take_up(self, folder: Folder) -> None:
        index = self._setup.index
        if not folder.has_begun:
            index.forget_if_abandoned(folder)
            return
        with folder.writing() as log:
            try:
                kept = self._kept(log)
                state = kept.state if kept else log.load(RunState)
            except Refused as damage:
                _logger.error("%s", damage)
                index.note_unreadable(folder)
                return
            held, due_at = HeldRun(self._setup, folder, log, state), state.due_at()
            if folder.has_unlogged_cancel(state):
                await self._end(held, {"event": "cancelled"})
            elif due_at is None or (state.status is Status.BLOCKED and due_at > now()):
                folder.end_try()
                index.settle(folder, state, log)
            elif not folder.has_unended_try() or await self._may_recover(held):
                await self._try(held, kept.position if kept else None)

    def _kept(self, log: Log) -> blocked_runs.BlockedRun | None:
        return blocked_runs.take(log, *map(self._setup.objects_for, self._flows.values()))

    async def _may_recover(self, held: HeldRun) -> bool:
        deaths = held.state.recoveries + 1
        if deaths >= self._max_tries:
            message = (
                f"the run was stopped, since its process was lost in each of {deaths} tries"
                " without its getting any further; resume it once the cause is mended"
            )
            _logger.error("run %s: %s", quoted(held.state.id), message)
            await self._end(held, _crash(WORKER_LOST, message))
            return False
        # A run that kills its process takes its neighbours with it. So that they do not reach the
        # limit along with it, the runs that are close to the limit have their tries one by one.
        if deaths >= self._max_tries - _TRIES_ALONE:
            if self._suspect and self._suspect.recoveries:
                return False
            self._suspect = held.state
        return True

    async def _try(self, held: HeldRun, position: Position | None) -> None:
        """The try stays open if the process dies, or an error escapes as from `on_event`."""
        folder = held.folder
        try:
            if folder.has_unended_try():
                await self._setup.announce(
                    held.state.id, _open(held, {"event": "recovered"}), held.log
                )
            folder.begin_try()
            await self._perform(held, position)
        except (Overtaken, Refused, StoreFailed, asyncio.CancelledError):
            folder.end_try()
            raise
        else:
            folder.end_try()
        finally:
            if self._suspect is held.state:
                self._suspect = None

    async def _perform(self, held: HeldRun, position: Position | None) -> None:
        state = held.state
        flow = self._flows[state.workflow, state.version]
        opening: list[RunEntry] = []
        if position is None:
            try:
                replay = await verify_replay(flow, state, self._setup.deps)
                # Whoever took an answer may have had other code than this process.
                opening += await outdated_answers(state, replay)
            except Refused as refusal:
                await self._end(held, _crash(DEFINITION_CHANGED, str(refusal)))
                return
            position = Position(replay.info)
        if state.status is Status.BLOCKED:
            opening.insert(0, {"event": "resumed"})
        if opening := [*opening, *state.questions.expiries(now())]:
            for entry in _open(held, *opening):
                position.note(entry)

        def note_live(live_run: LiveRun) -> None:
            self._live_runs[held.folder.path.name] = live_run
            if self._is_stopping:
                live_run.wind_down()

        run = await held.perform(flow, position, opening, note_live)
        if run.error and run.error.code == STORE_FAILED and state.error is None:
            raise StoreFailed(run.error.message)

    async def _end(self, held: HeldRun, ending: RunEntry) -> None:
        _open(held, ending)
        await held.log.sync()
        held.folder.end_try()
        self._setup.index.settle(held.folder, held.state, held.log)
        await self._setup.announce(held.state.id, [ending], held.log)


def _open(held: HeldRun, *entries: RunEntry) -> tuple[RunEntry, ...]:
    for entry in entries:
        entry["at"] = now()
        held.state.apply(entry)
    held.open_with(entries)
    return entries


def _crash(code: str, message: str) -> RunEntry:
    return {"event": "crashed", "error": {"code": code, "message": message, "path": ""}}
