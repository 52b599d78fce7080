"""Parses with the running Python's own parser, which is quick and gives exact spans."""

import ast
import contextlib
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

from wflint.source.file import Unreadable
from wflint.source.tokens import TOKEN

# The host's parser takes two kilobytes for each field of an f-string.
_MAX_FIELDS = 20_000
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})


class HostTree:
    """Raises `Unreadable`, also for most syntax that only a newer Python has."""

    def __init__(self, text: str) -> None:
        self.module, self._text = parse_with_generics(text)
        lines = self._text.split("\n")
        self._line_starts = [0, 0, *itertools.accumulate([len(line) + 1 for line in lines])]
        self._wide = {n: line.encode() for n, line in enumerate(lines, 1) if not line.isascii()}

    def start(self, node: Any) -> int:
        """As an offset in the text. A definition starts at its first decorator."""
        if type(node) in _DEFINITIONS and node.decorator_list:
            return self._text.rfind("@", 0, self.start(node.decorator_list[0]))
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def count(self, sign: str, node: ast.AST) -> int:
        return self._text.count(sign, self.start(node), self.end(node))

    def is_elif(self, node: ast.stmt) -> bool:
        return type(node) is ast.If and self._text.startswith("el", self.start(node))

    def _offset(self, line: int, utf8_column: int) -> int:
        if line in self._wide:
            return self._line_starts[line] + len(self._wide[line][:utf8_column].decode())
        return self._line_starts[line] + utf8_column


def parse_with_generics(text: str) -> tuple[ast.Module, str]:
    """As `parse_host`. Also gives the text that was parsed, which has the same offsets."""
    try:
        return parse_host(text), text
    except Unreadable:
        from wflint.source.generics import without_generics

        if (older := without_generics(text)) == text:
            raise
        return parse_host(older), older


def parse_host(text: str) -> ast.Module:
    """Raises `Unreadable`, or `RecursionError`."""
    try:
        with without_warnings():
            return ast.parse(_with_few_fields(text))
    except SyntaxError as error:
        line, column = error.lineno or 1, max(error.offset or 1, 1)
        raise Unreadable(f"syntax error: {error.msg}", line, column) from None
    except ValueError as error:
        raise Unreadable(f"syntax error: {error}") from None
    except MemoryError:  # This is how the parser says that its own stack is full.
        raise RecursionError from None


def _with_few_fields(text: str) -> str:
    """The f-strings past the limit become plain strings of the same length."""
    if text.count("{") <= _MAX_FIELDS:
        return text
    fields = 0

    def plain_if_past_it(token: re.Match[str]) -> str:
        nonlocal fields
        if not (prefix := token["prefix"]):
            return token[0]
        fields += token[0].count("{")
        string = token[0].removeprefix(prefix)
        opening = 3 if string.startswith(3 * string[0]) else 1
        plain = f"r{string[:opening]}{' ' * (len(prefix) - 1)}{string[opening:]}"
        return plain if fields > _MAX_FIELDS else token[0]

    return TOKEN.sub(plain_if_past_it, text)


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """A bad escape in a string is not ours to report."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
