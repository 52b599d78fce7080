"""What each `_sync` twin does."""

import asyncio
import atexit
import contextvars
import os
from collections import defaultdict
from collections.abc import Coroutine
from typing import Any, TypeVar

from wfengine.errors import Refused

Result = TypeVar("Result")

# A user's async client keeps connections that belong to the loop on which they were opened. So
# loops stay open, and one call after another, from whichever thread, gets the same one.
_idle: defaultdict[int, list[asyncio.Runner]] = defaultdict(list)
"""By process id, since a forked child must not touch its parent's loops."""


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        work.close()
        raise Refused("a _sync method cannot be called from async code; await its twin instead")
    idle = _idle[os.getpid()]
    try:
        runner = idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    try:
        result = runner.run(work, context=contextvars.copy_context())
    except Exception:
        _put_back(runner, idle)
        raise
    except BaseException:  # Ctrl-C may have left the loop in any state.
        runner.close()
        raise
    _put_back(runner, idle)
    return result


def _put_back(runner: asyncio.Runner, idle: list[asyncio.Runner]) -> None:
    """A task that a step left behind must not wake up during some later call."""
    if tasks := asyncio.all_tasks(runner.get_loop()):
        for task in tasks:
            task.cancel()
        runner.get_loop().run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
    idle.append(runner)


@atexit.register
def _close_loops() -> None:
    for runner in _idle.pop(os.getpid(), []):
        # `Runner.close` would start a thread, which an interpreter that is ending refuses.
        runner.get_loop().close()
