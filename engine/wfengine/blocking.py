"""What each `_sync` twin does."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from wfengine.errors import Refused

Result = TypeVar("Result")


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        work.close()
        raise Refused("a _sync method cannot be called from async code; await its twin instead")
    return asyncio.run(work)
