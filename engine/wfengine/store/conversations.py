"""A conversation is a file of messages, one a line. The log says how much of it counts."""

import os
from collections.abc import Sequence
from pathlib import Path

from wfengine.errors import Refused
from wfengine.running.port import StoreFailed
from wfengine.store.files import make_private_folder, open_private, sync_folder


class Conversation:
    """Messages are written before the event that records `length`, so any past it are dropped."""

    def __init__(self, folder: Path, key: str, length: int) -> None:
        self.path = folder / "conversations" / f"{key}.jsonl"
        self.length = length
        """In messages."""
        self._lacks_newline = False

    def read(self) -> list[bytes]:
        lines = self.path.read_bytes().splitlines(keepends=True) if self.path.exists() else []
        kept = lines[: self.length]
        if len(kept) < self.length:
            raise Refused(
                f"{self.path} holds {len(kept)} messages, but the log counts on {self.length}"
            )
        if len(lines) > self.length:
            os.truncate(self.path, sum(map(len, kept)))
        self._lacks_newline = bool(kept) and not kept[-1].endswith(b"\n")
        return kept

    def append(self, messages: Sequence[bytes]) -> None:
        """Call `read` first."""
        try:
            make_private_folder(self.path.parent)
            with open(self.path, "ab", opener=open_private) as file:
                if self._lacks_newline:
                    file.write(b"\n")
                file.writelines(message + b"\n" for message in messages)
                file.flush()
                os.fsync(file.fileno())
            if not self.length:
                sync_folder(self.path.parent)
        except OSError as error:
            raise StoreFailed(f"{self.path} cannot be written: {error.strerror}") from error
        self._lacks_newline = False
        self.length += len(messages)
