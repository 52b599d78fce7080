"""Syntax trees and summaries are many objects and no garbage, so most searches are wasted."""

import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_SEARCHES = 250_000
_SEARCHES_BEFORE_OLDER_OBJECTS = 100


def collect_rarely() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES, _SEARCHES_BEFORE_OLDER_OBJECTS)


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a process that is not the linter's own."""
    threshold = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*threshold)


def collect_new() -> None:
    """An evaluation leaves cycles. What outlives it is not searched again."""
    gc.collect(1)
