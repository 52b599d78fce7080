"""Parses with the running Python's own parser, which is quick and gives exact spans."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

from wflint.source.file import Unreadable


class HostTree:
    """Raises `Unreadable`, also for most syntax that only a newer Python has.

    If the text is a piece of a file, `shift` turns its offsets into the file's.
    """

    def __init__(self, text: str, shift: int = 0) -> None:
        self._text = text
        self._shift = shift
        self._line_starts: list[int] = []
        try:
            self.module = parse_host(text)
        except Unreadable:
            from wflint.source.generics import without_generics

            self._text = without_generics(text)
            if self._text == text:
                raise
            self.module = parse_host(self._text)

    def start(self, node: Any) -> int:
        """As an offset in the text. A definition starts at its first decorator."""
        if decorators := getattr(node, "decorator_list", None):
            return self._shift + self._text.rfind("@", 0, self.start(decorators[0]) - self._shift)
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, utf8_column: int) -> int:
        if not self._line_starts:
            self._line_starts = [0, *(each.end() for each in re.finditer("\n", self._text))]
        start = self._line_starts[line - 1]
        before = self._text[start : start + utf8_column]
        if not before.isascii():
            before = before.encode()[:utf8_column].decode()
        return self._shift + start + len(before)


def parse_host(text: str) -> ast.Module:
    """Raises `Unreadable`, or `RecursionError`."""
    try:
        with without_warnings():
            return ast.parse(text)
    except SyntaxError as error:
        line, column = error.lineno or 1, max(error.offset or 1, 1)
        raise Unreadable(f"syntax error: {error.msg}", line, column) from None
    except ValueError as error:
        raise Unreadable(f"syntax error: {error}") from None
    except MemoryError:  # This is how the parser says that its own stack is full.
        raise RecursionError from None


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """A bad escape in a string is not ours to report."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
