"""Threads for sync tools. They cannot be stopped, so an attempt may end before they do."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any


class ToolThreads(Executor):
    """Daemons, so that a tool that hangs does not keep the process alive."""

    def __init__(self) -> None:
        self._calls: list[Future[Any]] = []

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        call: Future[Any] = Future()
        call.set_running_or_notify_cancel()

        def work() -> None:
            try:
                call.set_result(function(*args, **kwargs))
            except BaseException as error:
                call.set_exception(error)

        threading.Thread(target=work, name="wfengine-tool", daemon=True).start()
        self._calls.append(call)
        return call

    async def all_ended(self) -> None:
        running = [asyncio.wrap_future(call) for call in self._calls if not call.done()]
        await asyncio.gather(*running, return_exceptions=True)
