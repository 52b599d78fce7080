"""A conversation is a file of messages, one a line. The log says how much of it counts."""

import os
from collections.abc import Sequence
from pathlib import Path

from wfengine.errors import Refused
from wfengine.store.files import make_private_folder, open_private, sync_folder


class Conversation:
    """Messages are written before the event that records `length`, so any past it are dropped."""

    def __init__(self, folder: Path, key: str, length: int) -> None:
        self._path = folder / "conversations" / f"{key}.jsonl"
        self.length = length
        """In messages."""

    def read(self) -> list[bytes]:
        lines = self._path.read_bytes().splitlines(keepends=True) if self._path.exists() else []
        kept = lines[: self.length]
        if len(kept) < self.length:
            raise Refused(
                f"{self._path} holds {len(kept)} messages, but the log counts on {self.length}"
            )
        if len(lines) > self.length:
            os.truncate(self._path, sum(map(len, kept)))
        return kept

    def append(self, messages: Sequence[bytes]) -> None:
        """Call `read` first."""
        make_private_folder(self._path.parent)
        with open(self._path, "ab", opener=open_private) as file:
            file.writelines(message + b"\n" for message in messages)
            file.flush()
            os.fsync(file.fileno())
        if not self.length:
            sync_folder(self._path.parent)
        self.length += len(messages)
