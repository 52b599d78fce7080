"""Keeps sync steps that compute from taking the whole interpreter.

Python runs one thread at a time, so each thread that computes makes all others wait longer for
their turn, the worker's own too. With dozens of them it would miss its heartbeats, and Temporal
would run the steps again. They would be no faster for running together.
"""

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator

_ALWAYS_ADMITTED = 2
_MOST_TURNS_WAITED = 3
_SAMPLES = 10
_POLL_SECONDS = 0.2


class Admission:
    """Threads that sleep or wait for I/O take no turns, so any number of those are let in."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._running = 0

    @contextlib.asynccontextmanager
    async def of_a_thread(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._running >= _ALWAYS_ADMITTED and await _is_crowded():
                await asyncio.sleep(_POLL_SECONDS)
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1


async def _is_crowded() -> bool:
    waited = 0.0
    for _ in range(_SAMPLES):
        await asyncio.sleep(0)
        began = time.perf_counter()
        time.sleep(1e-6)  # Lets go of the interpreter, and waits to get it back.
        waited += time.perf_counter() - began
    return waited / _SAMPLES > _MOST_TURNS_WAITED * sys.getswitchinterval()
