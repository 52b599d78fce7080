"""Calls libcst, which also reads newer syntax than the host. Import this module late."""

import ast
from collections.abc import Iterator
from typing import Any

import libcst as cst

from wflint.source.file import Unreadable
from wflint.source.host import parse_host
from wflint.source.limits import fits_libcst


def parse_libcst(text: str, *, are_strings_shallow: bool = False) -> cst.Module | None:
    """None if libcst refuses the text, or could overflow its stack on it."""
    if not fits_libcst(text, are_strings_shallow=are_strings_shallow):
        return None
    try:
        return cst.parse_module(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, ValueError, RecursionError):
        return None


def as_host_tree(text: str) -> ast.Module | None:
    """A tree that uses and binds the same names, at other positions. None if it is not Python."""
    if (module := parse_libcst(text)) is None:
        return None
    try:
        return parse_host(module.visit(_OlderSyntax()).code)
    except Unreadable:  # libcst lets some errors pass, such as a bad escape.
        return None


class _OlderSyntax(cst.CSTTransformer):
    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        node = updated_node
        match node:
            case cst.FunctionDef() | cst.ClassDef():
                none = cst.SimpleWhitespace("")
                return node.with_changes(
                    type_parameters=None, whitespace_after_type_parameters=none
                )
            case cst.TypeAlias():
                return cst.Assign([cst.AssignTarget(node.name)], node.value)
            case cst.LazyImport():
                return cst.Import(node.names)
            case cst.LazyImportFrom():
                names = node.names
                return cst.ImportFrom(node.module, names, node.relative, node.lpar, node.rpar)
            case cst.ExceptHandler() | cst.ExceptStarHandler() if isinstance(node.type, cst.Tuple):
                return node.with_changes(type=cst.Tuple(node.type.elements))
            case cst.ListComp() | cst.SetComp() | cst.GeneratorExp():
                if isinstance(node.elt, cst.StarredElement):
                    return node.with_changes(elt=node.elt.value)
            case cst.StarredDictComp():
                return cst.SetComp(node.value, node.for_in)
            case cst.FormattedString() | cst.TemplatedString() | cst.ConcatenatedString() if (
                fields := list(self._fields(original_node))
            ):
                return cst.Tuple([cst.Element(field) for field in fields])
            case cst.FormattedString() | cst.TemplatedString():
                return cst.SimpleString('""')
        return node

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, cst.BaseString)

    def _fields(self, node: Any) -> Iterator[Any]:
        """The expressions in a string. Newer Pythons let them hold any quote."""
        if isinstance(node, cst.FormattedStringExpression | cst.TemplatedStringExpression):
            field: Any = node.expression.visit(self)
            yield field.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
            parts: Any = node.format_spec or ()
        elif isinstance(node, cst.ConcatenatedString):
            parts = (node.left, node.right)
        else:
            parts = getattr(node, "parts", ())
        for part in parts:
            yield from self._fields(part)
