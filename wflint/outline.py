"""A workflow's shape as plain data, for pictures and hovers."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.findings import Location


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

    def with_descendants(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class Outline(NamedTuple):
    """The workflows of one file, with every unknown condition left open."""

    workflows: tuple[Part, ...] = ()
    """Those that the file makes or names, and that are not inside another."""
    variables: tuple[tuple[str, Part], ...] = ()
    """The module's variables that hold a workflow, an inner one too."""
    mentions: tuple[tuple[Location, Part], ...] = ()
    """Each expression of the file that gives a step, and that step on its own."""
