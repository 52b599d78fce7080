"""Agents and steps that are put together by nesting them."""

from typing import Literal, NamedTuple, TypeAlias

from wflint.facts import Where
from wflint.facts.pauses import Witness
from wflint.findings import Location

Kind: TypeAlias = Literal[
    "agent",
    "step",
    "workflow",
    "sequence",
    "parallel",
    "loop",
    "choice",
    "graph",
    "foreach",
    "unknown",
]
Positions: TypeAlias = tuple[int, ...]
"""In the `parts` of a composition."""


class Write(NamedTuple):
    """A key of the session's state gets a value on every way through a part."""

    key: str
    at: Location
    value: int | None = None
    """Within one composition, equal numbers stand for one value. None for a model's output."""
    builds_on_earlier: bool = False
    """The part first reads what the state held."""


class Read(NamedTuple):
    """A key of the session's state is read by a part."""

    key: str
    at: Location
    is_required: bool
    """It is read as the part starts, and the run fails if it is not there."""


class Question(NamedTuple):
    """A pause that a part makes through its own function or tools."""

    pause: Witness
    id: str = ""
    """What an answer is matched by, if it is a constant."""


class Part(NamedTuple):
    where: Where
    kind: Kind
    class_name: str
    """What the framework calls its kind, for a message."""
    name: str
    """Empty if it has none, or if that is not known."""
    children: Positions = ()
    gates: tuple[Witness, ...] = ()
    """The pauses that it asks whatever runs it to make."""
    questions: tuple[Question, ...] = ()
    passes_on: Witness | None = None
    """A pause of one of its children that a run of it returns."""
    writes: tuple[Write, ...] = ()
    reads: tuple[Read, ...] = ()
    named_at: Location | None = None
    overlap_at: Location | None = None
    """What makes its arms or items run at once, if they surely do."""
    fan_outs: tuple[tuple[Positions, ...], ...] = ()
    """Of a graph: for each node that starts several at once, the children in each arm."""
    repeats: bool = False
    is_taken_apart: bool = False
    """The code reads its children, perhaps to run them without it."""


class Composition(NamedTuple):
    """An outermost part, which comes first, and all that is in it.

    A part may be used many times, so a tree could be far larger than this list.
    """

    where: Where
    framework: str
    parts: tuple[Part, ...]

    def children_of(self, part: Part) -> list[Part]:
        return [self.parts[position] for position in part.children]


class GateReplaced(NamedTuple):
    """A step's options stand in for those of a decorator that put a gate on its function."""

    where: Where
    framework: str
    option: str
    gate: Witness
    given: frozenset[str]
    """The options that the step spells out."""


class GateByName(NamedTuple):
    """A toolkit, all of whose tools are known, is given the names of those that are to wait."""

    where: Where
    framework: str
    option: str
    names: tuple[str, ...]
    tools: tuple[str, ...]


class AgentAsTool(NamedTuple):
    """An agent is wrapped as another's tool."""

    where: Where
    framework: str
    pause: Witness | None
