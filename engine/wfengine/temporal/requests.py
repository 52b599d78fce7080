"""Makes requests to Temporal fail and block as those to a local store do."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from temporalio.service import RPCError

from wfengine.errors import Refused

Result = TypeVar("Result")


@contextlib.contextmanager
def refusing(meaning: str = "Temporal did not carry out the request") -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        raise Refused(f"{meaning}: {error}") from None


def wait_for(request: Coroutine[Any, Any, Result]) -> Result:
    """In a thread of its own, so that async code may call it too."""
    with refusing(), ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, request).result()
