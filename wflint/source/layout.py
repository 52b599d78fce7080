"""Where each statement of a file stands, and what each function does with names.

This is all that is kept of the host's tree, which is 50 times the size of its text.
"""

import ast
from typing import Any, NamedTuple, TypeAlias

from wflint.source.fields import BLOCK_FIELDS
from wflint.source.host import HostTree
from wflint.source.postponing import postponable
from wflint.source.syntax import Needs
from wflint.source.usage import Names, PackedNames, gather_names

# A statement with more nodes is a table of data, on which libcst would spend seconds.
_MAX_NODES = 50_000
# A function's long statements share that many, or each such table would cost as much again.
_UNCOUNTED_TEXT = 5_000


class Span(NamedTuple):
    """A statement for libcst to parse."""

    start: int
    end: int
    suites: "tuple[Suite, ...]" = ()
    """Its blocks, in the order of the text."""
    names: PackedNames | None = None
    """Those of its body, if it defines a function."""


class Imported(NamedTuple):
    start: int
    end: int
    module: str
    name: str | None
    alias: str | None


class Opaque(NamedTuple):
    """A statement that libcst cannot be given."""

    start: int
    end: int
    has_a_call: bool = True
    jump: str = ""
    bound: tuple[str, ...] = ()


Piece: TypeAlias = Span | Imported | Opaque


class Suite(NamedTuple):
    start: int
    end: int
    pieces: tuple[Piece, ...]
    """Without the statements that do nothing, such as a docstring."""


class Waiting(NamedTuple):
    """A statement of the module that may be run later."""

    needs: Needs
    span: Piece


class Layout(NamedTuple):
    parts: tuple[Piece | Waiting, ...]
    names: Names


def layout_of(tree: HostTree) -> Layout:
    scope, names = _Scope(tree, ""), Names()
    pieces: dict[ast.stmt, list[Piece]] = {}
    mentions: dict[ast.stmt, set[str]] = {}
    for node in tree.module.body:
        scope.names = Names()
        pieces[node], mentions[node] = scope.pieces([node]), scope.names.read
        names.include(scope.names)
    needs = postponable(mentions)
    parts = (
        Waiting(needs[node], piece) if node in needs else piece
        for node, its in pieces.items()
        for piece in its
    )
    return Layout(tuple(parts), names)


def opaque(node: ast.stmt, start: int, end: int) -> Opaque:
    inside = list(ast.walk(node))
    has_a_call = any(isinstance(each, ast.Call) for each in inside)
    if isinstance(node, ast.Return | ast.Raise):
        return Opaque(start, end, has_a_call, type(node).__name__.lower())
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return Opaque(start, end, has_a_call, bound=(node.name,))
    names = (each for each in inside if isinstance(each, ast.Name))
    bound = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    return Opaque(start, end, has_a_call, bound=tuple(sorted(bound)))


class _Scope:
    """Lays out the statements of one function, or of the module."""

    def __init__(self, tree: HostTree, name: str) -> None:
        self.names = Names(name)
        self._tree = tree
        self._nodes_left = _MAX_NODES

    def pieces(self, block: list[Any]) -> list[Piece]:
        pieces: list[Piece] = []
        for node in block:
            kind = type(node)
            if kind is ast.Import or kind is ast.ImportFrom:
                pieces += self._imports(node)
            elif kind is ast.FunctionDef or kind is ast.AsyncFunctionDef:
                pieces.append(self._function(node))
            elif BLOCK_FIELDS[kind]:
                suites = tuple([self._suite(each) for each in self._blocks(node)])
                pieces.append(Span(self._tree.start(node), self._tree.end(node), suites))
            elif kind is ast.Global or kind is ast.Nonlocal:
                self.names.declare(node.names, is_global=kind is ast.Global)
            elif not (kind is ast.Pass or (kind is ast.Expr and type(node.value) is ast.Constant)):
                pieces.append(self._simple(node))
        return pieces

    def _suite(self, block: list[ast.stmt]) -> Suite:
        tree = self._tree
        return Suite(tree.start(block[0]), tree.end(block[-1]), tuple(self.pieces(block)))

    def _imports(self, node: ast.Import | ast.ImportFrom) -> list[Imported]:
        start, end = self._tree.start(node), self._tree.end
        if isinstance(node, ast.Import):
            return [Imported(start, end(each), each.name, None, each.asname) for each in node.names]
        module = "." * node.level + (node.module or "")
        return [Imported(start, end(each), module, each.name, each.asname) for each in node.names]

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Span:
        gather_names(node, self.names)
        inner = _Scope(self._tree, node.name)
        body = inner._suite(node.body)
        self.names.include(inner.names)
        return Span(self._tree.start(node), self._tree.end(node), (body,), inner.names.packed())

    def _simple(self, node: ast.stmt) -> Span | Opaque:
        size = gather_names(node, self.names)
        start, end = self._tree.start(node), self._tree.end(node)
        if end - start > _UNCOUNTED_TEXT:
            size = max(size, 2 * self._tree.count("{", node))  # The host may not have seen fields.
            if size > self._nodes_left:
                return opaque(node, start, end)
            self._nodes_left -= size
        return Span(start, end)

    def _blocks(self, node: Any) -> list[list[ast.stmt]]:
        """It gathers the names of the headers. To libcst an `elif` is a clause, and no block."""
        blocks = []
        while type(node) is ast.If and node.orelse and self._tree.is_elif(node.orelse[0]):
            gather_names(node, self.names)
            blocks.append(node.body)
            node = node.orelse[0]
        gather_names(node, self.names)
        for field in BLOCK_FIELDS[type(node)]:
            found = getattr(node, field)
            if field in ("handlers", "cases"):
                for clause in found:
                    blocks += self._blocks(clause)
            elif found:
                blocks.append(found)
        return blocks
