"""What ADK code builds: agents and nodes, their tools, and the requests that pause them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import NO_FORKS, Forks, Unknown, Value
from wflint.frameworks.composing import Configured
from wflint.frameworks.pausing import Pause
from wflint.source.file import Site

FRAMEWORK = "adk"

Kind: TypeAlias = Literal[
    "agent", "sequence", "parallel", "loop", "graph", "foreach", "node", "custom", "unknown"
]


class Link(NamedTuple):
    """An edge of a `Workflow`, by the positions of its children. None is START."""

    source: int | None
    target: int
    route: Value = None


@dataclass(frozen=True, eq=False)
class Unit(Configured):
    """An agent or a node: anything that ADK can run."""

    methods: ClassVar[Table] = Table()

    kind: Kind
    place: Place
    options: Mapping[str, Value]
    sites: Mapping[str, Site]
    children: Sequence["Unit"] = ()
    tools: Sequence[Value] = ()
    function: Value = None
    """That of a node, or the body of a custom agent."""
    links: Sequence[Link] = ()
    lost_edge: Unknown | None = None
    conditions: Forks = NO_FORKS
    unknown: Unknown | None = None
    assigned: Cell = field(default_factory=Cell, init=False)

    @property
    def name(self) -> str:
        name = self.option("name")
        return name if isinstance(name, str) else "?"

    @property
    def is_complete(self) -> bool:
        return self.lost_edge is None

    @property
    def is_rerun(self) -> bool | None:
        """Whether it is called again once its pause is answered. None if that is not known."""
        flag = self.option("rerun_on_resume")
        if flag is None:
            is_gated = self.option("require_confirmation") not in (None, False)
            return is_gated or self.kind in ("agent", "graph", "foreach")
        return flag if isinstance(flag, bool) else None

    def option(self, name: str) -> Value:
        return self.assigned.slots.get(name, self.options.get(name))

    def site_of(self, option: str) -> Site:
        return self.sites.get(option, self.place.at)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.methods:
            return Method(self.methods[name], self)
        value = self.option(name)
        return value if isinstance(value, str) else super().attribute(vm, name, at)


@dataclass(frozen=True, eq=False)
class Tool(Model):
    place: Place
    function: Value
    confirmation: Value = False
    is_long_running: bool = False


class Request(NamedTuple):
    """A pause as an agent or node makes it: an event, which no handler can catch."""

    place: Place
    pause: Pause
    interrupt_id: Value = None
    question: Value = None
    """Set if it asks for input, which is then the output of a node that is not run again."""


class Hosted(NamedTuple):
    """One of the project's functions, as ADK will call it."""

    function: Value
    at: Site
    role: Literal["node", "tool", "gated tool", "callback", "body"]


class Built(NamedTuple):
    place: Place
    unit: Unit


class Wrapped(NamedTuple):
    """An `AgentTool`."""

    place: Place
    unit: Unit


class Ran(NamedTuple):
    """A call of `run_node`."""

    place: Place
    unit: Unit


class Delegated(NamedTuple):
    """A hosted function runs an agent itself, and gets its events."""

    place: Place
    pause: Pause | None
    events: Source
    enclosures: tuple[Enclosure, ...]
    has_own_session: bool = False
    """It is run by another runner, so the outer run cannot resume it."""


def with_descendants(*roots: Unit) -> Iterator[Unit]:
    """Each once, parents first."""
    pending, seen = list(reversed(roots)), set()
    while pending:
        unit = pending.pop()
        if unit not in seen:
            seen.add(unit)
            yield unit
            pending += reversed(unit.children)


def own_units(vm: Interpreter) -> list[Unit]:
    """The outermost that the checked file has a hand in. Any other is its own file's concern."""
    own = [unit for place, unit in vm.noted(Built) if vm.is_own(place)]
    inner = set(with_descendants(*(child for unit in own for child in unit.children)))
    return [unit for unit in own if unit not in inner]
