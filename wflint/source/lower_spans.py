"""Gives libcst one statement at a time, by the spans of the host's tree.

So it parses no comment, docstring or import, and no function's body until that is run; and a
statement that it cannot take costs only that statement.
"""

import ast
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from wflint.source import syntax
from wflint.source.cursor import LostPlace
from wflint.source.file import Site, SourceFile
from wflint.source.host import HostTree, without_warnings
from wflint.source.lower_statements import StatementLowering
from wflint.source.newer import parse_libcst
from wflint.source.postponing import DEFINITIONS, postponable
from wflint.source.syntax import Block, Statement
from wflint.source.usage import gather_names

# A statement with more nodes is a table of data, on which libcst would spend seconds.
_MAX_NODES = 100_000
_SHORT_TEXT = 20_000
# Long statements share that many, or a file of such tables would cost as much again for each.
_UNCOUNTED_TEXT = 5_000
_MAX_FIELD_NODES = 5_000
_LONE_BACKSLASH = re.compile(r"^[ \t]*\\\n", re.MULTILINE)


class LazyBlock(Sequence[Statement]):
    def __init__(self, lower: Callable[[], Block]) -> None:
        self._lower = lower

    @functools.cached_property
    def _block(self) -> Block:
        with without_warnings():
            return self._lower()

    def __getitem__(self, index: Any) -> Any:
        return self._block[index]

    def __iter__(self) -> Iterator[Statement]:
        return iter(self._block)

    def __len__(self) -> int:
        return len(self._block)


class SpanLowering(StatementLowering):
    def __init__(self, file: SourceFile, tree: HostTree) -> None:
        super().__init__(file)
        self._tree = tree
        self._cut: Iterator[list[ast.stmt]] = iter(())
        """The blocks that were cut out of the statement in hand, and are still to be lowered."""
        self._in_hand: ast.stmt = ast.Pass()
        self._nodes_left = _MAX_NODES

    def lazy_module(self) -> syntax.Module:
        tree, parts = self._tree, list[Statement | syntax.Postponable]()
        needs = postponable(tree.module.body)
        for node in tree.module.body:
            if isinstance(node, DEFINITIONS) and node in needs:
                gather_names([node], self.names)
                at = Site(self.file, tree.start(node), tree.end(node))
                block = self._lazily(node, lambda again: [again])
                parts.append(syntax.Postponable(at, node.name, needs[node], block))
            else:
                parts += self._lower([node])
        return syntax.Module(self.file, tuple(parts), self.names.usage(), len(self.file.text))

    def block(self, node: Any) -> Block:
        statements = next(self._cut)
        lowered = self._lower(statements)
        self.cursor.move_to(self._tree.end(statements[-1]))
        return lowered

    def function_body(self, node: Any) -> Sequence[Statement]:
        statements = next(self._cut)
        gather_names(statements, self.names)
        self.cursor.move_to(self._tree.end(statements[-1]))
        return self._lazily(self._in_hand, lambda again: again.body)

    def _lazily(self, definition: ast.stmt, part_of: Callable[[Any], list[ast.stmt]]) -> LazyBlock:
        """The host's tree is 50 times the size of its text, so the text is parsed again."""
        file, tree = self.file, self._tree
        start, end = tree.start(definition), tree.end(definition)
        if file.text.endswith("\\\n", 0, file.text.rfind("\n", 0, start) + 1):
            # The line before has a part in its indentation, so it cannot be parsed alone.
            return LazyBlock(lambda: SpanLowering(file, tree)._lower(part_of(definition)))

        def lower() -> Block:
            opening = _opening(file.text, start)
            piece = HostTree(f"{opening}{file.text[start:end]}\n", start - len(opening))
            first: Any = piece.module.body[0]
            return SpanLowering(file, piece)._lower(part_of(first.body[0] if opening else first))

        return LazyBlock(lower)

    def _lower(self, nodes: list[ast.stmt]) -> Block:
        outer = self._cut
        lowered: list[Statement] = []
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                lowered += self._imports(node)
            elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                lowered += self._statement(node)
        self._cut = outer
        return tuple(lowered)

    def _imports(self, node: ast.Import | ast.ImportFrom) -> Iterator[Statement]:
        start = self._tree.start(node)
        for alias in node.names:
            at = Site(self.file, start, self._tree.end(alias))
            if isinstance(node, ast.Import):
                yield syntax.Import(at, alias.name, None, alias.asname)
            else:
                module = "." * node.level + (node.module or "")
                yield syntax.Import(at, module, alias.name, alias.asname)

    def _statement(self, node: ast.stmt) -> Block:
        blocks = list(self._blocks_of(node))
        start, names = self._tree.start(node), self.names
        if (parsed := self._parse(node, start, blocks)) is not None:
            self._cut, self._in_hand = iter(blocks), node
            self.cursor.move_to(start)
            try:
                return self.statements([parsed])
            except (LostPlace, RecursionError, SyntaxError, ValueError):
                self.names = names
        gather_names([node], names)
        return _unknown(node, Site(self.file, start, self._tree.end(node)))

    def _parse(self, node: ast.stmt, start: int, blocks: list[list[ast.stmt]]) -> Any:
        """libcst's form of the statement with `pass` for each block; None if it has none."""
        source, tree = self.file.text, self._tree
        opening = _opening(source, start) if blocks else ""
        pieces = [opening]
        for block in blocks:
            pieces += source[start : tree.start(block[0])], "pass"
            start = tree.end(block[-1])
        text = "".join([*pieces, source[start : tree.end(node)], "\n"])
        if len(text) > _UNCOUNTED_TEXT and not blocks:
            size = _size(node, self._nodes_left + 1)
            if size > self._nodes_left:
                return None
            self._nodes_left -= size
        is_long = len(text) > _SHORT_TEXT
        is_shallow = is_long and all(_size(each) < _MAX_FIELD_NODES for each in _fields(node))
        module = parse_libcst(text, are_strings_shallow=is_shallow) or parse_libcst(
            _LONE_BACKSLASH.sub("", text)
        )
        if module is None:
            return None
        first: Any = module.body[0]
        return first.body.body[0] if opening else first

    def _blocks_of(self, node: Any) -> Iterator[list[ast.stmt]]:
        """In the order of the text. To libcst an `elif` is a clause, and no block."""
        while isinstance(node, ast.If) and node.orelse and self._is_elif(node.orelse[0]):
            yield node.body
            node = node.orelse[0]
        for field in ("body", "handlers", "cases", "orelse", "finalbody"):
            if found := getattr(node, field, None):
                are_clauses = field in ("handlers", "cases")
                yield from [clause.body for clause in found] if are_clauses else [found]

    def _is_elif(self, node: ast.stmt) -> bool:
        return isinstance(node, ast.If) and self.file.text.startswith("el", self._tree.start(node))


def _opening(source: str, start: int) -> str:
    """A compound statement's later lines keep their indentation, so the first needs its own."""
    indent = source[source.rfind("\n", 0, start) + 1 : start].rpartition("\f")[2]
    return f"if 1:\n{indent}" if indent else ""


def _size(node: ast.AST, at_most: int | None = None) -> int:
    return sum(1 for _ in itertools.islice(ast.walk(node), at_most))


def _fields(node: ast.AST) -> Iterator[ast.AST]:
    return (each for each in ast.walk(node) if isinstance(each, ast.FormattedValue))


def _unknown(node: ast.stmt, at: Site) -> Block:
    """Stands for a statement: whatever it binds or returns is not known."""
    value = syntax.Unsupported(at, any(isinstance(each, ast.Call) for each in ast.walk(node)))
    if isinstance(node, ast.Return | ast.Raise):
        return (syntax.Jump(at, "return" if isinstance(node, ast.Return) else "raise", value),)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        bound = {node.name}
    else:
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        bound = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    targets = tuple(syntax.Name(at, name) for name in sorted(bound))
    return (syntax.Assign(at, targets, value) if targets else value,)
