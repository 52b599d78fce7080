"""The disk as a check saw it."""

import os
from typing import TypeAlias

from wflint.source.file import Unreadable, read_bytes

Stamp: TypeAlias = tuple[int, int, int] | None


class Disk:
    """Answers each question once, so that a check sees one state, and can tell when that is old."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._contents: dict[str, bytes | Unreadable] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def watch(self, path: str) -> None:
        """Call it before reading, so that a change made meanwhile is noticed."""
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def exists(self, path: str) -> bool:
        self.watch(path)
        return self._stamps[path] is not None

    def read(self, path: str) -> bytes | Unreadable:
        if path not in self._contents:
            self.watch(path)
            try:
                self._contents[path] = read_bytes(path)
            except Unreadable as error:
                self._contents[path] = error.with_traceback(None)
        return self._contents[path]

    def listing(self, folder: str) -> frozenset[str]:
        """The names in a folder that an import could mean."""
        if folder not in self._listings:
            self.watch(folder)
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            importable = (name for name in names if name.removesuffix(".py").isidentifier())
            self._listings[folder] = frozenset(importable) - {"__pycache__"}
        return self._listings[folder]


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
