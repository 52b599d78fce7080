"""The work that every engine is given."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

STEPS = 200
ITEMS = 1_000
CONCURRENCY = 50
CLIENTS = 100

StepFunction = Callable[[int], Any]
Work = Callable[[], Any]


def increment(number: int) -> int:
    """As near to nothing as a step can do while the result still shows that it ran."""
    return number + 1


async def increment_async(number: int) -> int:
    return number + 1


class Engine(Protocol):
    """Builds a workflow, untimed. Each call of the result is a new run, and gives its output."""

    def sequence(self, function: StepFunction) -> Work:
        """Applies `function` `STEPS` times, starting from 0."""

    def fan_out(self, function: StepFunction) -> Work:
        """Applies `function` to `range(ITEMS)`, `CONCURRENCY` at a time."""


async def concurrently(client: Callable[[int], Awaitable[Any]], count: int) -> list[Any]:
    """Calls `client` with each number below `count`, for CLIENTS at once."""
    slots = asyncio.Semaphore(CLIENTS)

    async def in_turn(number: int) -> Any:
        async with slots:
            return await client(number)

    return await asyncio.gather(*map(in_turn, range(count)))
