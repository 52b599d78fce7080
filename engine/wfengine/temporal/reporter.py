"""Brings a run's events from Temporal to `on_event`."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any

from temporalio.client import Client, WorkflowQueryFailedError
from temporalio.service import RPCError

from wfengine.running.entries import RunEntry
from wfengine.running.listener import Listener
from wfengine.running.runs import Event
from wfengine.temporal import wire

_POLL_SECONDS = 0.2


class Reporter:
    """Gives each event once, in order. `told` of them have been given already."""

    def __init__(
        self, client: Client, run_id: str, on_event: Callable[[Event], object] | None, told: int
    ) -> None:
        self._handle = client.get_workflow_handle(run_id)
        self._on_event = on_event
        self.listener = Listener(run_id, on_event)
        self.told = told

    def report(self, entries: list[RunEntry]) -> None:
        for entry in entries:
            self.told += 1
            self.listener.tell(entry)

    async def report_while(self, waiting: Coroutine[Any, Any, None]) -> None:
        if not self._on_event:
            return await waiting
        tasks = [asyncio.ensure_future(waiting), asyncio.ensure_future(self._poll())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _poll(self) -> None:
        while True:
            # A query needs a worker, and without one there is nothing new to tell.
            with contextlib.suppress(RPCError, WorkflowQueryFailedError):
                page = await self._handle.query(wire.EVENTS, self.told, result_type=bytes)
                self.report(wire.values_in(page))
            await asyncio.sleep(_POLL_SECONDS)
