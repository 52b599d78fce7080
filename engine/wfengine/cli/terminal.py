"""The command's two streams: results on standard output, and all else on standard error."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import TextIO

from rich.console import Console, RenderableType
from rich.live import Live
from rich.text import Text

_LAST_LINES_SECONDS = 0.5
_JOINERS = "\u200c\u200d"  # Part of ordinary spelling in Persian, in Indic scripts and in emoji.


def printable(text: str, keep: str = "\n\t") -> str:
    """Spells out whatever a terminal might act on."""
    keep += _JOINERS
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def plain(text: str, style: str = "") -> Text:
    """Text that is neither markup nor escape codes, whoever wrote it."""
    return Text(printable(text.replace("\r\n", "\n")), style)


class Terminal:
    """Keeps the real streams for itself. What other code prints goes to standard error."""

    def __init__(self) -> None:
        self.results = _console_on(sys.stdout)
        self.messages = _console_on(sys.stderr)
        self.is_attended = os.isatty(0) and os.isatty(2)
        # By descriptor, so that it holds for a step's subprocesses and C libraries too.
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    @contextlib.contextmanager
    def showing(self, view: RenderableType) -> Iterator[None]:
        """Keeps `view` up to date at the foot of the screen, if there is a screen."""
        if not (os.isatty(2) and self.messages.is_interactive):
            yield
            return
        live = Live(
            view,
            console=self.messages,
            refresh_per_second=8,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        with live, self._relaying_prints():
            yield

    @contextlib.contextmanager
    def _relaying_prints(self) -> Iterator[None]:
        """Passes what steps print through the console, which puts it above the live view."""
        reading, writing = os.pipe()
        relay = threading.Thread(target=self._relay, args=(reading,), daemon=True)
        relay.start()
        _point_prints_at(writing)
        os.close(writing)
        try:
            yield
        finally:
            _point_prints_at(self.messages.file.fileno())
            relay.join(_LAST_LINES_SECONDS)  # A step's child may hold the pipe open for ever.

    def _relay(self, reading: int) -> None:
        def show(lines: bytes) -> None:
            text = lines.decode(self.messages.encoding, "backslashreplace")
            self.messages.print(plain(text.removesuffix("\r")))

        unfinished = b""
        # All the lines that are waiting go out together, since each print redraws the view.
        while chunk := os.read(reading, 1 << 16):
            lines, newline, unfinished = (unfinished + chunk).rpartition(b"\n")
            if newline:
                show(lines)
        if unfinished:
            show(unfinished)
        os.close(reading)


def _point_prints_at(descriptor: int) -> None:
    sys.stderr.flush()
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)


def _console_on(stream: TextIO) -> Console:
    file = os.fdopen(
        os.dup(stream.fileno()), "w", encoding=stream.encoding, errors="backslashreplace"
    )
    # Soft wrapping leaves a long command on one line, so that it can be copied.
    return Console(file=file, markup=False, emoji=False, highlight=False, soft_wrap=True)
