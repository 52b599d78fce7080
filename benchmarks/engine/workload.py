"""The work that every engine is given."""

from collections.abc import Callable
from typing import Any, Protocol

STEPS = 200
ITEMS = 1_000
CONCURRENCY = 50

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
