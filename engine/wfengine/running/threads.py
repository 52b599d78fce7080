"""Threads for sync steps.

An executor's threads are joined at exit, so one step that hangs past its timeout, or past Ctrl-C,
would keep the process alive. These are daemons.
"""

import asyncio
import contextlib
import contextvars
import queue
import threading
from collections.abc import Callable
from typing import Any, NamedTuple


class Returned(NamedTuple):
    value: Any = None
    error: BaseException | None = None


class _Work(NamedTuple):
    function: Callable[[], Any]
    context: contextvars.Context
    future: "asyncio.Future[Returned]"


class Threads:
    """Starts a thread whenever none is idle. The caller limits how many steps run."""

    def __init__(self) -> None:
        self._work: queue.SimpleQueue[_Work | None] = queue.SimpleQueue()
        self._started = 0
        self._idle = 0

    def call(self, function: Callable[[], Any]) -> "asyncio.Future[Returned]":
        if self._idle:
            self._idle -= 1
        else:
            threading.Thread(target=self._serve, name="wfengine-step", daemon=True).start()
            self._started += 1
        future: asyncio.Future[Returned] = asyncio.get_running_loop().create_future()
        self._work.put(_Work(function, contextvars.copy_context(), future))
        return future

    def close(self) -> None:
        for _ in range(self._started):
            self._work.put(None)

    def _serve(self) -> None:
        while work := self._work.get():
            try:
                returned = Returned(work.context.run(work.function))
            except BaseException as error:
                returned = Returned(error=error)
            with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
                work.future.get_loop().call_soon_threadsafe(self._hand_over, work.future, returned)

    def _hand_over(self, future: "asyncio.Future[Returned]", returned: Returned) -> None:
        self._idle += 1
        if not future.cancelled():
            future.set_result(returned)
