"""Writes users' names and places for a hover, so that they stay text."""

import re
from pathlib import Path

from wflint.findings import Location
from wflint.session import Session
from wflint.text import code_span, printable

_MAX_EXCERPT = 60


class Markup:
    """In Markdown or plain. Paths are shown from `root`."""

    def __init__(self, session: Session, root: Path, *, is_markdown: bool) -> None:
        self._session = session
        self._root = root
        self._is_markdown = is_markdown

    def place(self, at: Location) -> str:
        shown = at.path.relative_to(self._root) if at.path.is_relative_to(self._root) else at.path
        return self.literal(self._session.cells.name(at, str(shown)).rpartition(":")[0])

    def excerpt(self, at: Location) -> str:
        """The source of a span, or the start of it."""
        line = "".join(self._session.lines(at.path)[at.line - 1 : at.line])
        text = line[at.column - 1 : at.end_column - 1 if at.end_line == at.line else None]
        is_whole = at.end_line == at.line and len(text) <= _MAX_EXCERPT
        return self.literal(text if is_whole else f"{text[:_MAX_EXCERPT]}...")

    def literal(self, text: str) -> str:
        return code_span(text) if self._is_markdown else printable(text)

    def escaped(self, text: str) -> str:
        text = printable(text)
        return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", text) if self._is_markdown else text
