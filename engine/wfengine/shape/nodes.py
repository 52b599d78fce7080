"""The constructs that hold steps. Until a tree has been checked, a field may hold anything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from wfengine.shape.parts import Callback, Node, amended
from wfengine.shape.steps import AnyStep

Body: TypeAlias = "AnyStep[Any] | CommittedWorkflow"


@dataclass(frozen=True, eq=False)
class Construct(Node):
    """What one builder method adds. Without a name it is called `{kind}-1`, `{kind}-2`, ..."""

    kind: ClassVar[str]


@dataclass(frozen=True, eq=False)
class Map(Construct):
    kind = "map"
    fn: Callback


@dataclass(frozen=True, eq=False)
class _AroundOneBody(Construct):
    body: Body

    @property
    def children(self) -> Sequence[Node]:
        return (self.body,)

    def with_children(self, children: Sequence[Node]) -> Self:
        return amended(self, body=children[0])


@dataclass(frozen=True, eq=False)
class Then(_AroundOneBody):
    """A body in sequence. Its name stands in for the body's, so the two share one path."""

    kind = "then"

    def path_of(self, child: Node, own_path: str) -> str:
        return own_path


@dataclass(frozen=True, eq=False)
class Foreach(_AroundOneBody):
    kind = "foreach"
    items: Sequence[Any] | Callback | None = None
    concurrency: int = 1


@dataclass(frozen=True, eq=False)
class Loop(_AroundOneBody):
    """Repeats its body while the condition holds or, with `until`, until it does."""

    kind = "loop"
    condition: Callback
    until: bool
    max_iterations: int = 100


@dataclass(frozen=True, eq=False)
class Parallel(Construct):
    kind = "parallel"
    bodies: tuple[Body, ...]

    @property
    def children(self) -> Sequence[Node]:
        return self.bodies

    def with_children(self, children: Sequence[Node]) -> Self:
        return amended(self, bodies=tuple(children))


class Arm(NamedTuple):
    condition: Callback
    body: Body


@dataclass(frozen=True, eq=False)
class Branch(Construct):
    kind = "branch"
    arms: tuple[Arm, ...]
    otherwise: "Body | None" = None

    @property
    def children(self) -> Sequence[Node]:
        bodies = [arm.body for arm in self.arms]
        return bodies if self.otherwise is None else [*bodies, self.otherwise]

    def with_children(self, children: Sequence[Node]) -> Self:
        bodies: Sequence[Any] = children
        arms = tuple(Arm(arm.condition, body) for arm, body in zip(self.arms, bodies, strict=False))
        return amended(self, arms=arms, otherwise=None if self.otherwise is None else bodies[-1])


@dataclass(frozen=True, eq=False)
class CommittedWorkflow(Node):
    """A checked, immutable workflow: ready to run, or to be the body of another."""

    nodes: tuple[Node, ...] = field(repr=False)
    input: Any = None
    description: str = ""
    model: Any = None
    max_concurrency: int | None = None
    version: str | None = None
    # Kept so that an outer workflow knows its own size without walking a tree that may be huge.
    size: int = field(default=0, init=False, repr=False)
    levels: int = field(default=0, init=False, repr=False)

    @property
    def children(self) -> Sequence[Node]:
        return self.nodes

    def with_children(self, children: Sequence[Node]) -> Self:
        return amended(self, nodes=tuple(children))

    def steps(self) -> Iterator[tuple[str, AnyStep[Any]]]:
        """Every step, at any depth, with its path."""
        return ((path, node) for path, node in descendants(self) if isinstance(node, AnyStep))


def descendants(parent: Node, path: str = "") -> Iterator[tuple[str, Node]]:
    """Every node below `parent` with its path, parents first."""
    for child in parent.children:
        child_path = parent.path_of(child, path)
        yield child_path, child
        yield from descendants(child, child_path)
