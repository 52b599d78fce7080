"""Remembers where long runs blocked, so that the next answer need not replay their logs."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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
    """Call it, like the others here, while holding the run's lock."""
    try:
        end = log.mark_end()
    except OSError:  # The run is safely stored, and will be replayed.
        return
    if end.lines >= _FEWEST_LINES:
        with _lock:
            _kept[log.path] = BlockedRun(state, position, end, setup)
            if len(_kept) > _MOST_KEPT:
                del _kept[next(iter(_kept))]


def find(log: Log, setup: Sequence[object]) -> BlockedRun | None:
    """If the log and the setup are as they were. The log then counts as read."""
    kept = _kept.get(log.path)
    is_same = kept and list(map(id, kept.setup)) == list(map(id, setup))
    return kept if kept and is_same and log.skip_to(kept.end) else None


def forget(log: Log) -> None:
    """Call it before changing what `find` gave."""
    with _lock:
        _kept.pop(log.path, None)
