"""An append-only file of events, one JSON object a line."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol, TypeVar

from wfengine.errors import Refused
from wfengine.running.port import StoreFailed
from wfengine.running.state import Entry
from wfengine.store.files import open_private, sync_folder

FORMAT = 1

# Handing an fsync to a thread costs as much as a quick one, so only slow ones are handed over.
_SLOW_SYNC_SECONDS = 0.002

_encode = json.JSONEncoder(separators=(",", ":")).encode


class State(Protocol):
    def apply(self, entry: Entry) -> None: ...


AnyState = TypeVar("AnyState", bound=State)


class Log:
    """Read it to its end before appending. Only the holder of the run's lock may append."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = 0
        self._sound_bytes = 0
        self._lacks_newline = False
        self._descriptor: int | None = None
        self._failure: StoreFailed | None = None
        self._durable_lines = 0
        self._slow_sync = asyncio.Lock()
        self._is_slow = False

    @property
    def is_empty(self) -> bool:
        return not self._lines

    def read(self) -> Iterator[Entry]:
        """Leaves out a torn last line. Raises `Refused` for any other damage."""
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    if line.endswith(b"\n") and file.read().strip():
                        raise self.damage("it is not JSON", self._lines + 1) from None
                    return
                self._lines += 1
                self._check(entry)
                self._sound_bytes += len(line)
                self._lacks_newline = not line.endswith(b"\n")
                yield entry

    def load(self, start: Callable[[Entry], AnyState]) -> AnyState:
        """The state that the events lead to. Raises `Refused`, naming the line, if it cannot."""
        state = None
        try:
            for entry in self.read():
                if state is None:
                    state = start(entry)
                else:
                    state.apply(entry)
        except (LookupError, TypeError, ValueError) as error:
            raise self.damage(f"the event makes no sense here ({error!r})") from None
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None
        if state is None:
            raise self.damage("it holds no event", 1)
        return state

    def _check(self, entry: object) -> None:
        if not isinstance(entry, dict):
            raise self.damage("it is not an event")
        if self._lines == 1 and entry.get("format") != FORMAT:
            raise Refused(
                f"{self.path}, line 1: the store format is {entry.get('format')!r}, and this"
                f" release reads format {FORMAT}; a newer wfengine may be needed"
            )
        if entry.get("n") != self._lines:
            raise self.damage(f"it is numbered {entry.get('n')!r}, so a line was lost or repeated")

    def damage(self, reason: str, line: int | None = None) -> Refused:
        """By default, of the line last read."""
        return Refused(f"{self.path}, line {line or self._lines}: the log is damaged: {reason}")

    def append(self, entry: Entry) -> None:
        """Once this returns, the event outlives the process; after `sync`, the machine too."""
        if self._failure:
            raise self._failure
        version = {} if self._lines else {"format": FORMAT}
        line = _encode({**version, "n": self._lines + 1, "at": round(time.time(), 3), **entry})
        try:
            descriptor = self._descriptor or self._open()
            remaining = f"{line}\n".encode()
            while remaining:
                remaining = remaining[os.write(descriptor, remaining) :]
        except OSError as error:
            raise self._fail(error) from error
        self._lines += 1

    def sync_now(self) -> None:
        if self._failure:
            raise self._failure
        lines, descriptor, started = self._lines, self._descriptor, time.perf_counter()
        try:
            if descriptor:
                os.fsync(descriptor)
        except OSError as error:
            raise self._fail(error) from error
        self._durable_lines = lines
        self._is_slow = time.perf_counter() - started > _SLOW_SYNC_SECONDS

    async def sync(self) -> None:
        """All who ask within one turn of the event loop, or during a slow fsync, share one."""
        lines = self._lines
        await asyncio.sleep(0)
        if self._durable_lines >= lines:
            return
        if not self._is_slow:
            self.sync_now()
            return
        async with self._slow_sync:
            if self._durable_lines < lines:
                await asyncio.to_thread(self.sync_now)

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor:
            os.close(descriptor)

    def _open(self) -> int:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._descriptor = open_private(self.path, flags)
        os.ftruncate(self._descriptor, self._sound_bytes)
        if self._lacks_newline:
            os.write(self._descriptor, b"\n")
        if not self._sound_bytes:
            sync_folder(self.path.parent)
        return self._descriptor

    def _fail(self, error: OSError) -> StoreFailed:
        """Part of a line may have been written, and anything after it would make that damage."""
        self._failure = StoreFailed(f"{self.path} cannot be written: {error.strerror or error}")
        return self._failure
