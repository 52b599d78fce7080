"""A conversation is a file of messages, one a line. The log says how much of it counts."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wfengine.errors import Refused
from wfengine.running.port import StoreFailed
from wfengine.store.files import make_private_folder, open_private, sync_folder


class Version(NamedTuple):
    """Differs once anything has written to a file, or replaced it."""

    inode: int
    size: int
    changed_at: int


class Conversation:
    """Messages are written before the event that records `length`, so any past it are dropped."""

    def __init__(self, folder: Path, key: str, length: int) -> None:
        self.path = folder / "conversations" / f"{key}.jsonl"
        self.length = length
        """In messages."""

    def version(self) -> Version | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return Version(status.st_ino, status.st_size, status.st_ctime_ns)

    def read(self) -> list[bytes]:
        lines = self.path.read_bytes().splitlines(keepends=True) if self.path.exists() else []
        kept = lines[: self.length]
        if len(kept) < self.length:
            raise Refused(
                f"{self.path} holds {len(kept)} messages, but the log counts on {self.length}"
            )
        if len(lines) > self.length:
            os.truncate(self.path, sum(map(len, kept)))
        return kept

    def append(self, messages: Sequence[bytes]) -> None:
        """The file must hold `length` messages and no more, as it does after `read`."""
        try:
            make_private_folder(self.path.parent)
            with open(self.path, "a+b", opener=open_private) as file:
                if self.length:
                    file.seek(-1, os.SEEK_END)
                    if file.read(1) != b"\n":  # An editor has saved the file without it.
                        file.write(b"\n")
                file.writelines(message + b"\n" for message in messages)
                file.flush()
                os.fsync(file.fileno())
            if not self.length:
                sync_folder(self.path.parent)
        except OSError as error:
            raise StoreFailed(f"{self.path} cannot be written: {error.strerror}") from error
        self.length += len(messages)
