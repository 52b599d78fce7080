"""Remembers where long runs blocked, so that the next answer need not replay their logs."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wfengine.errors import Refused
from wfengine.running.position import Position
from wfengine.running.state import RunState
from wfengine.store.log import Log, LogEnd

_MOST_KEPT = 32
_FEWEST_LINES = 50  # A shorter log is replayed in about the time of an fsync.


class BlockedRun(NamedTuple):
    state: RunState
    position: Position
    end: LogEnd
    setup: Sequence[object]
    """The objects that it was run with, such as the workflow and `deps`."""


# For the process, since a web handler may well make a runner for each request.
_kept: dict[Path, BlockedRun] = {}
_lock = threading.Lock()


def keep(log: Log, state: RunState, position: Position, setup: Sequence[object]) -> None:
    """The caller must not use `state` or `position` after this."""
    if log.lines >= _FEWEST_LINES:
        with contextlib.suppress(OSError):  # The run is safely stored, and will be replayed.
            _put(log, BlockedRun(state, position, log.mark_end(), setup))


def take(log: Log, *setups: Sequence[object]) -> BlockedRun | None:
    """If the log is as it was, and one of the setups too. The log then counts as read.

    It is the caller's alone, since an answer is decided without the run's lock.
    """
    kept = forget(log)
    with contextlib.suppress(OSError):  # Reading the log will say what is wrong.
        if kept and any(_is_same(kept.setup, each) for each in setups) and log.skip_to(kept.end):
            return kept
    return None


@contextlib.contextmanager
def kept_if_refused(log: Log, taken: BlockedRun | None) -> Iterator[None]:
    """Around what changes nothing, so that a double click does not cost a replay."""
    try:
        yield
    except Refused:
        if taken:
            _put(log, taken)
        raise


def forget(log: Log) -> BlockedRun | None:
    with _lock:
        return _kept.pop(log.path, None)


def _is_same(one: Sequence[object], other: Sequence[object]) -> bool:
    return list(map(id, one)) == list(map(id, other))


def _put(log: Log, run: BlockedRun) -> None:
    with _lock:
        _kept[log.path] = run
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
