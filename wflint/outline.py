"""A workflow's shape as plain data, for pictures and hovers."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from wflint.findings import Location

_NAMED_BY_PLACE = ("graph", "agent graph", "deep agent")


class Edge(NamedTuple):
    """Between two children of a graph, by name."""

    source: str
    target: str
    label: str = ""


class Part(NamedTuple):
    kind: str
    """Such as workflow, step, agent, questionnaire, parallel, foreach, graph or unknown."""
    name: str
    path: str
    location: Location | None
    """Where it is made."""
    placed_at: Location | None = None
    """The call that puts it here."""
    overlap: str | None = None
    """How its children overlap, if they do or may."""
    isolated: str | None = None
    """Why, if it is."""
    pauses: tuple[str, ...] = ()
    key: str | None = None
    conversation: str | None = None
    """Which one an agent step writes, in words."""
    unknown: str | None = None
    """Why the linter could not work it out."""
    children: tuple["Part", ...] = ()
    edges: tuple[Edge, ...] = ()
    """If there are any, they order the children."""
    arguments: tuple[Location, ...] = ()
    """Where its options are given, since a finding may point at one."""
    made_as: str | None = None
    """The name that it was made with, where its place may give it another."""

    @property
    def is_nameless_graph(self) -> bool:
        """It is called after its kind, which does not tell two apart."""
        return self.name == self.kind and self.kind in _NAMED_BY_PLACE

    def with_descendants(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()

    def identity(self) -> Hashable:
        """The same in every use of the part. A place is not enough, since a factory makes many."""
        # A graph is named after the node that holds it.
        name = None if self.kind in _NAMED_BY_PLACE else self.made_as or self.name
        inside = tuple((child.name, child.overlap, child.identity()) for child in self.children)
        return self.location, self.kind, name, self.key, self.pauses, inside, self.edges


def outermost(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Each part once, and none that is inside another, where more is known of it."""
    distinct: dict[Hashable, Part] = {}
    for part in parts:
        distinct.setdefault(part.identity(), part)
    inner = {
        each.identity()
        for part in distinct.values()
        for child in part.children
        for each in child.with_descendants()
    }
    return tuple(part for identity, part in distinct.items() if identity not in inner)


class Outline(NamedTuple):
    """The workflows of one file, with every unknown condition left open."""

    workflows: tuple[Part, ...] = ()
    """Those that the file makes or names, and that are not inside another."""
    variables: tuple[tuple[str, Part], ...] = ()
    """The module's variables that hold a workflow, an inner one too."""
    mentions: tuple[tuple[Location, Part], ...] = ()
    """Each expression of the file that gives a step, and that step on its own."""
    asked_for: tuple[tuple[str, Part], ...] = ()
    """What the factories and builders that were asked for by name come to."""
