"""Sends what a running step emits, and its tool calls, to the run's log."""

import asyncio
import contextlib
import logging
from collections import deque
from typing import Any, Self

from temporalio.client import WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from wfengine.running.entries import Report
from wfengine.store.log import now
from wfengine.temporal import wire
from wfengine.temporal.signals import without_content

_PAUSE_SECONDS = 0.2  # Between two signals, of which an execution may have 10,000.
_MAX_BYTES = wire.MAX_PAYLOAD_BYTES // 4


class ReportSender:
    """Its block ends once all have been sent, so that they come before the step's outcome."""

    def __init__(self, execution: WorkflowHandle[Any, Any]) -> None:
        self._execution = execution
        self._waiting: deque[bytes] = deque()
        self._sending: asyncio.Future[None] | None = None
        self._has_ended = asyncio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._has_ended.set()
        if self._sending:
            await self._sending

    def add(self, report: Report) -> None:
        report["at"] = now()
        encoded = wire.encode(report)
        fits = len(encoded) <= _MAX_BYTES
        self._waiting.append(encoded if fits else wire.encode(without_content(report)))
        if not self._sending or self._sending.done():
            self._sending = asyncio.ensure_future(self._send())

    async def _send(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _MAX_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1])
            try:
                await self._execution.signal(wire.REPORT, wire.shrink(b"[%b]" % b",".join(batch)))
            except RPCError as error:  # The step's work counts for more than its events.
                if error.status != RPCStatusCode.NOT_FOUND:
                    message = "%d events of %s were lost: %s"
                    logging.getLogger("wfengine").warning(
                        message, len(batch), self._execution.id, error
                    )
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._has_ended.wait(), _PAUSE_SECONDS)
