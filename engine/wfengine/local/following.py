"""Follows a run's log as it grows, whichever process writes it."""

import asyncio
from collections.abc import AsyncIterator

from wfengine.errors import NotFound, Refused
from wfengine.local.listing import as_it_stands
from wfengine.running.runs import ENDED, Event, Run, Status
from wfengine.running.state import Entry, RunState
from wfengine.store.folders import Folder
from wfengine.store.log import now

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.002, 0.1


class Follower:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._log = folder.log()
        self._state = self._log.begin(RunState)
        self._pause = _SHORTEST_PAUSE

    async def events(self, after: int) -> AsyncIterator[Event]:
        """Until the run has ended."""
        if after < 1:
            yield Event.of(self._state.id, self._state.created, 1)
        while True:
            news = self._read_on()
            has_ended = self._has_ended() and not self._folder.is_locked()
            for entry in news:
                if entry["n"] > after:
                    yield Event.of(self._state.id, entry, entry["n"])
            if has_ended:
                return
            await self._rest()

    async def once_stopped(self) -> Run:
        """When nothing more can go on without a person."""
        while True:
            self._read_on()
            is_stopped = self._has_ended() or (
                self._state.status is Status.BLOCKED and not self._state.questions.expiries(now())
            )
            # Its performer holds the lock a moment longer, which would refuse a resume or a delete.
            if is_stopped and not self._folder.is_locked():
                return as_it_stands(self._folder, self._state)
            await self._rest()

    def _has_ended(self) -> bool:
        status = self._state.status
        return status in ENDED or (status is Status.BLOCKED and self._folder.is_cancel_requested)

    def _read_on(self) -> list[Entry]:
        try:
            news = self._log.read_on(self._state.apply)
        except Refused:
            if self._folder.log().begin(RunState).created == self._state.created:
                raise
            raise NotFound(
                f"run {self._state.id} has been deleted, and its id used again"
            ) from None
        if news:
            self._pause = _SHORTEST_PAUSE
        return news

    async def _rest(self) -> None:
        """Ever longer while nothing happens, so that many followers of quiet runs cost little."""
        await asyncio.sleep(self._pause)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
