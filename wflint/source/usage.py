"""What a function or module does with names."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wflint.source import syntax
from wflint.source.fields import EXPRESSION_FIELDS

_AROUND_AN_ARGUMENT = frozenset({ast.Starred, ast.keyword})
_TELLING = frozenset({ast.Return, ast.ClassDef, ast.Yield, ast.YieldFrom})

NO_NAMES: frozenset[str] = frozenset()

PackedNames: TypeAlias = tuple[object, ...]
"""They are kept for every function of a file, and tuples are a tenth the size of sets."""


@dataclass(slots=True)
class Names:
    """Gathers it for the function or module that is being lowered."""

    name: str = ""
    read: set[str] = field(default_factory=set)
    assigned_attributes: set[str] = field(default_factory=set)
    rebound: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    global_names: set[str] = field(default_factory=set)
    nonlocal_names: set[str] = field(default_factory=set)
    yields: bool = False
    returns_empty: set[bool] = field(default_factory=set)
    """For each `return`, whether it is of an empty list or tuple."""

    def packed(self) -> PackedNames:
        values = [getattr(self, name) for name in self.__match_args__]
        return tuple([tuple(each) if type(each) is set else each for each in values])

    @classmethod
    def unpacked(cls, packed: PackedNames) -> "Names":
        values: Any = [set(each) if type(each) is tuple else each for each in packed]
        return cls(*values)

    def declare(self, names: Collection[str], *, is_global: bool) -> None:
        (self.global_names if is_global else self.nonlocal_names).update(names)
        self.rebound.update(names)

    def include(self, inner: "Names") -> None:
        self.read |= inner.read
        self.assigned_attributes |= inner.assigned_attributes
        self.rebound |= inner.rebound
        self.passed |= inner.passed

    def usage(self) -> syntax.Usage:
        return syntax.Usage(
            *map(frozen, (self.read, self.assigned_attributes, self.rebound, self.passed))
        )


def frozen(names: Collection[str]) -> frozenset[str]:
    """Most sets in a tree are empty, and each would take 200 bytes."""
    return frozenset(names) if names else NO_NAMES


def gather_names(statement: ast.AST, names: Names) -> int:
    """Adds what lowering it would add, apart from its blocks. Returns how many nodes that took."""
    read = names.read
    nodes: list[Any] = [statement]
    for node in nodes:
        kind = type(node)
        if kind is ast.Name:
            read.add(node.id)
        elif kind is ast.Constant:
            continue
        elif kind is ast.Attribute:
            read.add(node.attr)
            if type(node.ctx) is not ast.Load and names.name not in syntax.CONSTRUCTORS:
                names.assigned_attributes.add(node.attr)
            nodes.append(node.value)
        elif kind is ast.Call:
            nodes.append(node.func)
            for each in node.args + node.keywords:
                value = each.value if type(each) in _AROUND_AN_ARGUMENT else each
                if type(value) is ast.Name:
                    names.passed.add(value.id)
                nodes.append(value)
        elif kind is ast.Lambda:
            gather_names(node.body, inner := Names())
            names.include(inner)
            nodes.append(node.args)
        elif fields := EXPRESSION_FIELDS.get(kind):
            for name in fields:
                if type(child := getattr(node, name)) is list:
                    nodes += child
                elif child:
                    nodes.append(child)
            if kind in _TELLING:
                _note(node, names)
    return len(nodes)


def _note(node: ast.AST, names: Names) -> None:
    if isinstance(node, ast.Return):
        value = node.value
        names.returns_empty.add(isinstance(value, ast.List | ast.Tuple) and not value.elts)
    elif isinstance(node, ast.ClassDef):
        names.passed.update([each.id for each in node.bases if isinstance(each, ast.Name)])
    else:
        names.yields = True
