"""Calls the user's callbacks, which are never awaited."""

import inspect
from collections.abc import Callable
from typing import Any


def result_of(callback: Callable[[Any], Any], ctx: Any) -> Any:
    """Refuses an awaitable, which would otherwise pass for a value, and for a true one."""
    result = callback(ctx)
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        if inspect.iscoroutine(result):
            result.close()
        raise TypeError("a callback cannot be async: use a plain `def`, and await in a step")
    return list(result) if inspect.isgenerator(result) else result
