"""Carries the events that a running step reports, from whichever thread, to the run's log."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Callable

from wfengine.running.entries import Report


class Reports:
    """Of one attempt. What a thread reports after its attempt has ended is dropped."""

    def __init__(self, record: Callable[[Report], None]) -> None:
        self._record = record
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[Report] = deque()
        self._is_open = True
        self._error: Exception | None = None

    def add(self, report: Report) -> None:
        if self._is_open:
            self._waiting.append(report)
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._flush)

    def close(self) -> None:
        """Raises what recording raised, which is no failure of the step's."""
        self._flush()
        self._is_open = False
        if self._error:
            raise self._error

    def _flush(self) -> None:
        try:
            while self._waiting and self._is_open:
                self._record(self._waiting.popleft())
        except Exception as error:
            self._error, self._is_open = error, False
