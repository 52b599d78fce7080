"""An append-only file of events, one JSON object a line."""

import asyncio
import codecs
import contextlib
import copy
import json
import os
import time
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping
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
    """Read it to its end before appending, and let no one else append in between."""

    _is_disk_slow = False
    """As the last fsync of any log found it, since most logs are open for only one or two."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = 0
        self._sound_bytes = 0
        self._lacks_newline = False
        self._has_clean_end = False
        self._is_new = False
        self._has_checksums = False
        self._descriptor: int | None = None
        self._failure: StoreFailed | None = None
        self._durable_lines = 0
        self._slow_sync = asyncio.Lock()

    @property
    def is_empty(self) -> bool:
        return not self._lines

    @property
    def lines(self) -> int:
        """How many have been read or written."""
        return self._lines

    @property
    def size(self) -> int:
        """Of those lines, in bytes."""
        return self._sound_bytes

    def is_at_end(self) -> bool:
        try:
            return os.stat(self.path).st_size == self._sound_bytes
        except OSError:  # Reading on will say what is wrong.
            return False

    def has_news(self) -> bool:
        """Whether an event follows those read, as a torn line is not. It stays unread."""
        return not self.is_at_end() and bool(copy.copy(self).read_on(lambda _: None))

    def mark_end(self) -> LogEnd:
        """Call it after the last append."""
        # The system's own stamps are too coarse to show a write that follows within milliseconds.
        os.utime(self.path, ns=(time.time_ns(),) * 2)
        return self._end(self._lines)._replace(size=self._sound_bytes)

    def skip_to(self, end: LogEnd) -> bool:
        """Takes the place of reading, if the file is as it was."""
        if self._end(end.lines) != end:
            return False
        self._lines, self._sound_bytes, self._has_checksums = end.lines, end.size, True
        return True

    def _end(self, lines: int) -> LogEnd:
        status = self.path.stat()
        return LogEnd(lines, status.st_size, status.st_ino, status.st_mtime_ns)

    def read(self) -> Generator[Entry, None, None]:
        """From where it left off. Leaves out a torn last line, and refuses any other damage."""
        with open(self.path, "rb") as file:
            if self._sound_bytes:
                if file.seek(0, os.SEEK_END) < self._sound_bytes:
                    raise FileNotFoundError  # Another run has been given its id since.
                file.seek(self._sound_bytes)
                self._has_clean_end = False
            for line in file:
                if self._lacks_newline and line == b"\n":
                    self._sound_bytes, self._lacks_newline = self._sound_bytes + 1, False
                    continue
                try:
                    entry = json.loads(line)
                except (ValueError, RecursionError):
                    # What follows a line without an end was written after that was read.
                    if not self._is_torn(line, file.read() if line.endswith(b"\n") else b""):
                        raise self.damage("it is not JSON", self._lines + 1) from None
                    return
                self._lines += 1
                self._check(entry, line)
                self._sound_bytes += len(line)
                self._lacks_newline = not line.endswith(b"\n")
                yield entry

    def load(self, start: Callable[[Any], AnyState]) -> AnyState:
        """The state that the events lead to. Raises `Refused`, naming the line, if it cannot."""
        with self._explaining(), contextlib.closing(self.read()) as entries:
            state = start(self._first_of(entries))
            for entry in entries:
                state.apply(entry)
        return state

    def begin(self, start: Callable[[Any], AnyState]) -> AnyState:
        """The state after the first event alone."""
        with self._explaining(), contextlib.closing(self.read()) as entries:
            return start(self._first_of(entries))

    def read_on(self, apply: Callable[[Any], None]) -> list[Entry]:
        """The events that have been added since the last reading, each given to `apply`."""
        news = []
        if not self.is_at_end():
            with self._explaining():
                for entry in self.read():
                    apply(entry)
                    news.append(entry)
        return news

    def _first_of(self, entries: Iterator[Entry]) -> Entry:
        if (first := next(entries, None)) is None:
            raise self.damage("it holds no event", 1)
        return first

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise self.damage(f"the event makes no sense here ({error!r})") from None
        except FileNotFoundError:
            raise NotFound(f"{self.path.parent} has been deleted") from None
        except OSError as error:
            raise Refused(f"{self.path} cannot be read: {error.strerror}") from None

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

    def append(self, *entries: Mapping[str, Any]) -> None:
        """Once this returns, the events outlive the process; after `sync`, the machine too."""
        if self._failure:
            raise self._failure
        text = b""
        for n, entry in enumerate(entries, self._lines + 1):
            version = {} if self._has_checksums or text else {"format": FORMAT}
            body = _encode({**version, "n": n, "at": now(), **entry})[:-1].encode()
            text += body + _CHECKSUM % zlib.crc32(body) + b"\n"
        try:
            descriptor = self._descriptor or self._open()
            if not self._has_clean_end:
                os.ftruncate(descriptor, self._sound_bytes)
                text = b"\n" * self._lacks_newline + text
            remaining = text
            while remaining:
                remaining = remaining[os.write(descriptor, remaining) :]
        except OSError as error:
            if self._descriptor:  # None of the events is to count if not all of them do.
                with contextlib.suppress(OSError):
                    os.ftruncate(self._descriptor, self._sound_bytes)
            raise self._fail(error) from error
        self._lines += len(entries)
        self._sound_bytes += len(text)
        self._has_checksums, self._has_clean_end, self._lacks_newline = True, True, False

    def count_as_new(self) -> None:
        """Has the next sync cover the entries of the file and of its folder."""
        self._is_new = True

    def sync_now(self) -> None:
        """Of all that was read too, which its writer may not have synced yet."""
        if self._failure:
            raise self._failure
        lines, started = self._lines, time.perf_counter()
        try:
            if lines:
                os.fsync(self._descriptor or self._open())
            Log._is_disk_slow = time.perf_counter() - started > _SLOW_SYNC_SECONDS
            if self._is_new:
                sync_folder(self.path.parent)
                sync_folder(self.path.parent.parent)
                self._is_new = False
        except OSError as error:
            raise self._fail(error) from error
        self._durable_lines = lines

    async def sync(self) -> None:
        """All who ask within one turn of the event loop, or during a slow fsync, share one."""
        lines = self._lines
        await asyncio.sleep(0)
        if self._durable_lines >= lines:
            return
        if not self._is_disk_slow:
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
        flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
        if not self._sound_bytes:
            flags |= os.O_CREAT
            self.count_as_new()
        self._descriptor = open_private(self.path, flags)
        return self._descriptor

    def _fail(self, error: OSError) -> StoreFailed:
        """Part of a line may have been written, and anything after it would make that damage."""
        self._failure = StoreFailed(f"{self.path} cannot be written: {error.strerror or error}")
        return self._failure


def now() -> float:
    """Unix time, to the microsecond that a log keeps."""
    return time.time_ns() // 1000 / 1_000_000


def _has_right_checksum(line: bytes) -> bool:
    """Whatever line ending or byte order mark an editor has given it."""
    line = line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    return line[-_CHECKSUM_LENGTH:] == _CHECKSUM % zlib.crc32(line[:-_CHECKSUM_LENGTH])
