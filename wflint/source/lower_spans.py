"""Gives libcst one statement at a time, by the file's layout.

So it parses no docstring or import, and no block until that is run; and a statement that it cannot
take costs only that statement.
"""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from wflint.source import syntax
from wflint.source.cursor import LostPlace
from wflint.source.file import Site, SourceFile, Unreadable
from wflint.source.host import HostTree
from wflint.source.layout import Imported, Layout, Opaque, Piece, Span, Suite, Waiting, opaque
from wflint.source.lower_statements import StatementLowering
from wflint.source.newer import parse_libcst
from wflint.source.syntax import Block, Statement
from wflint.source.usage import Names

_SHORT_TEXT = 20_000
_MAX_FIELD_NODES = 5_000
_LONE_BACKSLASH = re.compile(r"^[ \t]*\\\n", re.MULTILINE)


def lazy_module(file: SourceFile, layout: Layout) -> syntax.Module:
    lowering = _SpanLowering(file)
    parts: list[Statement | syntax.Postponable] = []
    for part in layout.parts:
        if isinstance(part, Waiting):
            at, block = Site(file, part.span.start, part.span.end), LazyBlock(file, [part.span])
            parts.append(syntax.Postponable(at, part.needs, block))
        else:
            parts += lowering.lower(part)
    return syntax.Module(file, tuple(parts), layout.names.usage(), len(file.text))


class LazyBlock(Sequence[Statement]):
    """It is parsed when its statements are first asked for."""

    __slots__ = ("_file", "_lowered", "_pieces")

    def __init__(self, file: SourceFile, pieces: Sequence[Piece]) -> None:
        self._file = file
        self._pieces = pieces
        self._lowered: tuple[Statement, ...] | None = None

    def _statements(self) -> tuple[Statement, ...]:
        if self._lowered is None:
            lower = _SpanLowering(self._file).lower
            self._lowered = tuple([each for piece in self._pieces for each in lower(piece)])
        return self._lowered

    def __getitem__(self, index: Any) -> Any:
        return self._statements()[index]

    def __iter__(self) -> Iterator[Statement]:
        return iter(self._lowered or self._statements())

    def __len__(self) -> int:
        return len(self._statements())


class _SpanLowering(StatementLowering):
    _in_hand: Span
    _suites: Iterator[Suite]
    """Those that were cut out of the statement in hand, and have not been met yet."""

    def lower(self, piece: Piece) -> Block:
        if isinstance(piece, Imported):
            at = Site(self.file, piece.start, piece.end)
            return (syntax.Import(at, piece.module, piece.name, piece.alias),)
        if isinstance(piece, Opaque):
            return (self._unknown(piece),)
        if (parsed := _parse(self.file.text, piece)) is not None:
            self._in_hand, self._suites = piece, iter(piece.suites)
            self.cursor.move_to(piece.start)
            with contextlib.suppress(LostPlace, RecursionError, SyntaxError, ValueError):
                return self.statements([parsed])
        return (self._unknown(_as_opaque(self.file.text, piece)),)

    def block(self, node: Any) -> Block:
        suite = next(self._suites)
        self.cursor.move_to(suite.end)
        return LazyBlock(self.file, suite.pieces) if suite.pieces else ()

    def function_body(self, node: Any) -> Block:
        assert self._in_hand.names
        self.names = Names.unpacked(self._in_hand.names)
        return self.block(node)

    def _unknown(self, piece: Opaque) -> Statement:
        """Whatever it binds or returns is not known."""
        at = Site(self.file, piece.start, piece.end)
        value = syntax.Unsupported(at, piece.has_a_call)
        if piece.jump:
            return syntax.Jump(at, "return" if piece.jump == "return" else "raise", value)
        targets = tuple(syntax.Name(at, name) for name in piece.bound)
        return syntax.Assign(at, targets, value) if targets else value


def _parse(source: str, span: Span) -> Any:
    """libcst's form of the statement with `pass` for each block; None if it has none."""
    start = span.start
    has_later_lines = len(span.suites) > 1 or source[start] == "@"
    opening = _opening(source, start) if has_later_lines else ""
    pieces = [opening]
    for suite in span.suites:
        pieces += source[start : suite.start], "pass"
        start = suite.end
    text = "".join([*pieces, source[start : span.end], "\n"])
    is_shallow = len(text) > _SHORT_TEXT and _has_shallow_strings(text)
    module = parse_libcst(text, are_strings_shallow=is_shallow) or parse_libcst(
        _LONE_BACKSLASH.sub("", text)
    )
    if module is None:
        return None
    first: Any = module.body[0]
    return first.body.body[0] if opening else first


def _opening(source: str, start: int) -> str:
    """A compound statement's later lines keep their indentation, so the first needs its own."""
    indent = source[source.rfind("\n", 0, start) + 1 : start].rpartition("\f")[2]
    return f"if 1:\n{indent}" if indent else ""


def _has_shallow_strings(text: str) -> bool:
    try:
        nodes = ast.walk(HostTree(text).module)
    except (Unreadable, RecursionError):
        return False
    fields = (each for each in nodes if isinstance(each, ast.FormattedValue))
    return all(len(list(ast.walk(each))) < _MAX_FIELD_NODES for each in fields)


def _as_opaque(source: str, span: Span) -> Opaque:
    opening = _opening(source, span.start) if span.suites else ""
    try:
        first: Any = HostTree(f"{opening}{source[span.start : span.end]}\n").module.body[0]
    except (Unreadable, RecursionError):  # The line before has a part in its indentation.
        return Opaque(span.start, span.end)
    return opaque(first.body[0] if opening else first, span.start, span.end)
