"""An append-only file of events, one JSON object a line."""

import asyncio
import codecs
import json
import os
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from wfengine.errors import NotFound, Refused
from wfengine.running.port import StoreFailed
from wfengine.running.state import Entry
from wfengine.store.files import open_private, sync_folder

FORMAT = 2
_READABLE = range(1, FORMAT + 1)

# Handing an fsync to a thread costs as much as a quick one, so only slow ones are handed over.
_SLOW_SYNC_SECONDS = 0.002

_CHECKSUM = b',"crc":"%08x"}'
_CHECKSUM_LENGTH = len(_CHECKSUM % 0)

_encode = json.JSONEncoder(separators=(",", ":")).encode


class State(Protocol):
    def apply(self, entry: Any) -> None: ...


AnyState = TypeVar("AnyState", bound=State)


class LogEnd(NamedTuple):
    """Where a log ended, and how to tell that its file has not been written to since."""

    lines: int
    size: int
    inode: int
    modified: int


class Log:
    """Read it to its end before appending. Only the holder of the run's lock may append."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = 0
        self._sound_bytes = 0
        self._lacks_newline = False
        self._has_checksums = False
        self._descriptor: int | None = None
        self._failure: StoreFailed | None = None
        self._durable_lines = 0
        self._slow_sync = asyncio.Lock()
        self._is_slow = False

    @property
    def is_empty(self) -> bool:
        return not self._lines

    def mark_end(self) -> LogEnd:
        """Call it after the last append."""
        # The system's own stamps are too coarse to show a write that follows within milliseconds.
        os.utime(self.path, ns=(time.time_ns(),) * 2)
        return self._end(self._lines)

    def skip_to(self, end: LogEnd) -> bool:
        """Takes the place of reading, if the file is as it was."""
        if self._end(end.lines) != end:
            return False
        self._lines, self._sound_bytes, self._has_checksums = end.lines, end.size, True
        return True

    def _end(self, lines: int) -> LogEnd:
        status = self.path.stat()
        return LogEnd(lines, status.st_size, status.st_ino, status.st_mtime_ns)

    def read(self) -> Iterator[Entry]:
        """Leaves out a torn last line. Raises `Refused` for any other damage."""
        with open(self.path, "rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    if not self._is_torn(line, file.read()):
                        raise self.damage("it is not JSON", self._lines + 1) from None
                    return
                self._lines += 1
                self._check(entry, line)
                self._sound_bytes += len(line)
                self._lacks_newline = not line.endswith(b"\n")
                yield entry

    def load(self, start: Callable[[Any], AnyState]) -> AnyState:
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
        except FileNotFoundError:
            raise NotFound(f"{self.path.parent} has been deleted") from None
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None
        if state is None:
            raise self.damage("it holds no event", 1)
        return state

    def _is_torn(self, line: bytes, rest: bytes) -> bool:
        """A write that was cut short leaves the start of a line, and a power cut may add zeros."""
        if rest.strip():
            return False
        if not self._has_checksums or not line.strip() or b"\0\0" in line:
            return True
        return not line.endswith(b"\n") and not _has_right_checksum(line[:-1])

    def _check(self, entry: object, line: bytes) -> None:
        if not isinstance(entry, dict):
            raise self.damage("it is not an event")
        if (self._lines == 1 or "format" in entry) and entry.get("format") not in _READABLE:
            raise Refused(
                f"{self.path}, line {self._lines}: the store format is {entry.get('format')!r}, and"
                f" this release reads formats up to {FORMAT}; a newer wfengine may be needed"
            )
        if entry.get("n") != self._lines:
            raise self.damage(f"it is numbered {entry.get('n')!r}, so a line was lost or repeated")
        self._has_checksums |= bool(entry.pop("crc", None)) or entry.get("format") == FORMAT
        if self._has_checksums and not _has_right_checksum(line):
            raise self.damage("its checksum does not match, so it is not what was written")

    def damage(self, reason: str, line: int | None = None) -> Refused:
        """By default, of the line last read."""
        return Refused(f"{self.path}, line {line or self._lines}: the log is damaged: {reason}")

    def append(self, entry: Mapping[str, Any]) -> None:
        """Once this returns, the event outlives the process; after `sync`, the machine too."""
        if self._failure:
            raise self._failure
        version = {} if self._has_checksums else {"format": FORMAT}
        body = _encode({**version, "n": self._lines + 1, "at": now(), **entry})[:-1].encode()
        try:
            descriptor = self._descriptor or self._open()
            remaining = body + _CHECKSUM % zlib.crc32(body) + b"\n"
            while remaining:
                remaining = remaining[os.write(descriptor, remaining) :]
        except OSError as error:
            raise self._fail(error) from error
        self._lines += 1
        self._has_checksums = True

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


def now() -> float:
    """Unix time, to the millisecond that a log keeps."""
    return time.time_ns() // 1_000_000 / 1000


def _has_right_checksum(line: bytes) -> bool:
    """Whatever line ending or byte order mark an editor has given it."""
    line = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    return line[-_CHECKSUM_LENGTH:] == _CHECKSUM % zlib.crc32(line[:-_CHECKSUM_LENGTH])
