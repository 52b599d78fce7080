"""What every node has in common, and the stand-ins for what source alone does not show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias, TypeVar

Callback: TypeAlias = Callable[[Any], Any]
"""A pure function of the run's `Context`, which the shape never calls."""

_LONGEST_QUOTE = 80


@dataclass(frozen=True, eq=False)
class Unknown:
    """An option that the linter could not work out. It is never the cause of an error.

    Of a text that is partly known, `literals` are the pieces around the unknown ones.
    """

    reason: str
    literals: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "{...}".join(self.literals or ("", ""))


@dataclass(frozen=True, eq=False)
class Node:
    """A named part of a workflow. `origin` is the linter's note of where it was written."""

    name: str
    origin: Any = field(default=None, init=False, repr=False)

    @property
    def segment(self) -> str:
        """The name as it stands in a path, even if it is at fault."""
        name: object = self.name
        if isinstance(name, str):
            return str.__str__(name)  # The value of an enum member, not `Class.MEMBER`.
        return str(name) if isinstance(name, Unknown) else "?"

    @property
    def children(self) -> Sequence["Node"]:
        return ()

    def with_children(self, children: Sequence["Node"]) -> Self:
        return self

    def path_of(self, child: "Node", own_path: str) -> str:
        return f"{own_path}/{child.segment}" if own_path else child.segment


@dataclass(frozen=True, eq=False)
class Opaque(Node):
    """Any number of nodes that the linter could not work out."""


AnyNode = TypeVar("AnyNode", bound=Node)


def amended(node: AnyNode, **fields: object) -> AnyNode:
    """A copy of `node` with other values, also for the fields that its constructor withholds."""
    copy = object.__new__(type(node))
    vars(copy).update(vars(node), **fields)
    return copy


def snapshot(values: Any) -> Any:
    """Freezes an ordered collection. Anything else is kept for `commit()` to refuse."""
    # A set's order differs between processes, so a run over one could not be resumed.
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | set | frozenset):
        return values
    try:
        iterator = iter(values)
    except TypeError:  # An array without dimensions only claims to be iterable.
        return values
    return tuple(iterator)


def quoted(value: object) -> str:
    """A user's value as one short, printable line for a message."""
    if isinstance(value, str | Unknown):
        text = value if isinstance(value, str) else str(value)
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_LONGEST_QUOTE])
        return f'"{shown}..."' if len(text) > _LONGEST_QUOTE else f'"{shown}"'
    if isinstance(value, int) and abs(value) >= 10**_LONGEST_QUOTE:
        return f"a number of over {_LONGEST_QUOTE} digits"
    if value is None or isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Node):
        return f"{type(value).__name__} {quoted(value.name)}"
    return "a function" if callable(value) else f"a value of type {type(value).__name__}"
