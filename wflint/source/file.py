"""One file's text, and places in it."""

import bisect
import functools
import importlib.util
import io
import os
import re
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from wflint.findings import Location

MAX_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # Most of a notebook is its outputs. A lock file may be as large.


class Unreadable(Exception):
    """A file cannot be read, decoded or parsed, or is past a limit."""

    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason)
        self.line = line
        self.column = column


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")


def _size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if path.endswith((".ipynb", ".lock")) else MAX_BYTES


def read_bytes(path: str) -> bytes:
    """At most one byte past the limit on size. Raises `Unreadable`."""
    try:
        status = os.stat(path)
        if not S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            raise Unreadable("it is not a regular file")
        with open(path, "rb", buffering=0) as file:
            return file.read(min(status.st_size, _size_limit(path)) + 1)
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None


class SourceFile:
    """A Python file as the interpreter would read it, with every line ending in `\\n`.

    The text of a notebook is that of its code cells, in order.
    """

    def __init__(self, path: Path, content: bytes | str) -> None:
        self.path = path
        self._cell_starts: list[tuple[int, int]] = []
        if len(content) > (limit := _size_limit(path.name)):
            raise Unreadable(f"it is past the limit of {limit:,} bytes")
        if is_notebook(path.name):
            self._json = content
            content = self._code_of_notebook(content)
        try:
            text = content if isinstance(content, str) else importlib.util.decode_source(content)
        except (SyntaxError, LookupError, ValueError) as error:
            raise Unreadable(
                f"its encoding is not UTF-8, nor one that it declares: {error}"
            ) from None
        self.text = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()

    def _code_of_notebook(self, content: bytes | str) -> str:
        from wflint.source.notebook import code_cells

        try:
            cells = code_cells(content)
        except ValueError as error:
            raise Unreadable(f"it is not a notebook: {error}") from None
        line = 1
        for number, code in cells:
            self._cell_starts.append((line, number))
            line += code.count("\n")
        text = "".join(code for _, code in cells)
        if len(text) > MAX_BYTES:
            raise Unreadable(f"its code is past the limit of {MAX_BYTES:,} bytes")
        return text

    def cell_position(self, line: int) -> tuple[int, int]:
        """A notebook's cell, counting those of all kinds, and the line in it. Both start at 1."""
        cells = self._cell_starts or [(1, 1)]
        start, number = cells[bisect.bisect_right(cells, line, key=lambda cell: cell[0]) - 1]
        return number, line - start + 1

    def line_in_json(self, line: int) -> int:
        """The line of a notebook's own file that holds a line of its code."""
        cell, line = self.cell_position(line)
        lines = self._lines_in_json.get(cell) or [1]
        return lines[min(line, len(lines)) - 1]

    @functools.cached_property
    def _lines_in_json(self) -> dict[int, list[int]]:
        from wflint.source.notebook import lines_in_json

        return lines_in_json(self._json)

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, from 1."""
        line = bisect.bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1


class Site(NamedTuple):
    """A span of a file, as offsets. Lines are worked out only for what is reported."""

    file: SourceFile
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    def excerpt(self, width: int = 60) -> str:
        """The source here as one short line, for a message."""
        line = " ".join(self.file.text[self.start : min(self.end, self.start + 10 * width)].split())
        line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        return line if len(line) <= width else f"{line[: width - 3]}..."

    def location(self) -> Location:
        file = self.file
        return Location(file.path, *file.position(self.start), *file.position(self.end))
