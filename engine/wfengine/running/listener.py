"""Hands a run's events to `on_event`, which may be async."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from wfengine.running.entries import RunEntry
from wfengine.running.runs import Event


class Listener:
    """Events arrive in order, and one is dealt with before the next."""

    def __init__(self, run_id: str, on_event: Callable[[Event], object] | None) -> None:
        self._run_id = run_id
        self._on_event = on_event
        self._backlog: deque[Event] = deque()
        self._delivery: asyncio.Future[None] | None = None

    def tell(self, entry: RunEntry, n: int = 0) -> None:
        if self._on_event is None:
            return
        event = Event.of(self._run_id, entry, n)
        if self._delivery and self._delivery.done():
            self._delivery.result()
            self._delivery = None
        if self._delivery:
            self._backlog.append(event)
        elif inspect.isawaitable(result := self._on_event(event)):
            self._delivery = asyncio.ensure_future(self._deliver(result))

    def tell_all(self, entries: Sequence[RunEntry], last_n: int) -> None:
        for n, entry in enumerate(entries, last_n - len(entries) + 1):
            self.tell(entry, n)

    async def catch_up(self) -> None:
        """Raises what `on_event` raised."""
        if self._delivery:
            await asyncio.shield(self._delivery)

    def close(self) -> None:
        if self._delivery:
            self._delivery.cancel()

    async def _deliver(self, first: Awaitable[object]) -> None:
        await first
        while self._backlog and self._on_event:
            if inspect.isawaitable(result := self._on_event(self._backlog.popleft())):
                await result
