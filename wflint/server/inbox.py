"""Tells work that blocks the event loop that the client has sent something."""

import io


class Inbox(io.BufferedReader):
    """pygls reads a message from it in another thread: the lines of its header, then its body."""

    is_empty = False
    """Whether the reader waits for a message of which nothing has come."""
    _is_between_messages = True

    def readline(self, size: int | None = -1, /) -> bytes:
        self.is_empty = self._is_between_messages
        line = super().readline(size)
        self.is_empty = False
        self._is_between_messages &= line.isspace()
        return line

    def read(self, size: int | None = -1, /) -> bytes:
        self._is_between_messages = True
        return super().read(size)
