"""Makes requests to Temporal fail and block as those to a local store do."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from temporalio.service import RPCError, RPCStatusCode

from wfengine.errors import LostContact, Refused

Result = TypeVar("Result")

_UNANSWERED = (
    RPCStatusCode.CANCELLED,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.UNKNOWN,
)


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status in _UNANSWERED:
            raise LostContact(f"Temporal did not answer the request: {error}") from None
        raise Refused(f"Temporal did not carry out the request: {error}") from None


@contextlib.contextmanager
def following(run_id: str) -> Iterator[None]:
    """For what comes once a request may have been taken, and so can no longer be refused."""
    try:
        yield
    except RPCError as error:
        raise LostContact(
            f"run {run_id} is with Temporal and may go on, but the wait for it broke off: {error}"
        ) from None


@contextlib.contextmanager
def sending(run_id: str) -> Iterator[None]:
    """For a request that may have been taken though no answer came."""
    try:
        yield
    except RPCError as error:
        if error.status not in _UNANSWERED:
            raise
        raise LostContact(f"Temporal may or may not have taken run {run_id}: {error}") from None


def wait_for(request: Coroutine[Any, Any, Result]) -> Result:
    """In a thread of its own, so that async code may call it too."""
    with refusing(), ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, request).result()
