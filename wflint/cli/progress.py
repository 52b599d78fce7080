"""One line on a terminal that says how far a long check has come."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from wflint.findings import Progress

QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextlib.contextmanager
def progress_line() -> Iterator[Progress]:
    is_wanted = sys.stderr.isatty() and os.getenv("TERM") != "dumb"
    due, is_shown = time.monotonic() + QUIET_SECONDS, False

    def show(work: str, done: int, total: int) -> None:
        nonlocal is_shown
        if is_wanted and time.monotonic() >= due:
            is_shown = True
            line = f"{_CLEAR_LINE}{work} {done:,} of {total:,} files"
            print(line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
