"""Makes `ctx.deps` of what `--deps` names: a value, a factory or a context manager."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator
from typing import Any

from wfengine.cli.targets import Target, users_part
from wfengine.errors import Refused


@contextlib.asynccontextmanager
async def opened(target: Target | None) -> AsyncIterator[Any]:
    """Use it on the event loop that runs the steps, to which an async client belongs."""
    if target is None:
        yield None
        return
    named = target.value()
    async with contextlib.AsyncExitStack() as stack:
        try:
            deps = await _made(named)
            if isinstance(deps, contextlib.AbstractAsyncContextManager):
                deps = await stack.enter_async_context(deps)
            elif isinstance(deps, contextlib.AbstractContextManager):
                deps = stack.enter_context(deps)
        except Exception as error:
            raise Refused(f"--deps {target.name} failed:\n{users_part(error)}") from None
        yield deps


async def _made(named: Any) -> Any:
    """An object that merely can be called is a value. A generator is what FastAPI takes."""
    if inspect.isasyncgenfunction(named):
        return contextlib.asynccontextmanager(named)()
    if inspect.isgeneratorfunction(named):
        return contextlib.contextmanager(named)()
    if not (inspect.isroutine(named) or isinstance(named, type | functools.partial)):
        return named
    made = named()
    return await made if inspect.iscoroutine(made) else made
