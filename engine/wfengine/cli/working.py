"""Keeps a worker serving until it is told to stop."""

import asyncio
import signal
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from wfengine.cli.terminal import Terminal, plain
from wfengine.shape import CommittedWorkflow, quoted

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


async def serve_until_stopped(
    serving: AbstractAsyncContextManager[object],
    flows: Sequence[CommittedWorkflow],
    place: str,
    grace: float,
    terminal: Terminal,
) -> None:
    """Until Ctrl-C or SIGTERM. A second one ends the process at once."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def stop(*_: object) -> None:
        for each in _STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        loop.call_soon_threadsafe(stopping.set)

    for each in _STOP_SIGNALS:
        signal.signal(each, stop)
    async with serving:
        names = ", ".join(dict.fromkeys(quoted(flow.name) for flow in flows))
        terminal.messages.print(plain(f"Serving {names} on {place}."))
        await stopping.wait()
        parting = f"Stopping. Steps that do not finish in {grace:g} s go to another worker."
        terminal.messages.print(plain(parting))
